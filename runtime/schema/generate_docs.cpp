// Writes the specification's text for each row of the schema table, from libonnx. A version that is newer
// than libonnx gets the text of the last one that libonnx has, if any.
//
//     graft-schema-docs schema_docs.inc

#include "runtime/schema/parameters.h"

#include <onnx/defs/schema.h>

#include <fstream>
#include <iostream>
#include <sstream>

namespace graft {
namespace {

std::string literal(std::string_view text) {
  std::ostringstream out;
  out << '"';
  for (const unsigned char character : text) {
    if (character >= ' ' && character <= '~' && character != '"' && character != '\\' && character != '?')
      out << character;
    else
      out << '\\' << (character >> 6) << (character >> 3 & 7) << (character & 7);
  }
  return out.str() + '"';
}

std::string describeParameter(const onnx::OpSchema& source, const std::string& name) {
  for (const onnx::OpSchema::FormalParameter& input : source.inputs())
    if (input.GetName() == name) return input.GetDescription();
  const auto attribute = source.attributes().find(name);
  return attribute == source.attributes().end() ? "" : attribute->second.description;
}

/// The operator's text, then each parameter's.
std::vector<std::string> textsOf(const OpSchema& schema) {
  const onnx::OpSchema* source = onnx::OpSchemaRegistry::Schema(std::string(schema.name), schema.sinceVersion,
                                                                std::string(schema.domain));
  std::vector<std::string> texts{source && source->doc() ? source->doc() : ""};
  for (ParameterIndex parameter = 0; parameter < parameterCount(schema); ++parameter)
    texts.push_back(source ? describeParameter(*source, std::string(parameterName(schema, parameter))) : "");
  return texts;
}

/// As a function: each run of the program would have to relocate a table of pointers.
void writeDocumentation(std::ostream& out) {
  out << "// Generated from libonnx's schemas. Do not edit.\n"
         "const char* textsOf(size_t row) {\n"
         "  switch (row) {\n";
  for (size_t row = 0; row < allSchemas().size(); ++row) {
    out << "  case " << row << ": return";
    for (const std::string& text : textsOf(allSchemas()[row]))
      out << "\n    " << literal(text + '\0');
    out << ";\n";
  }
  out << "  }\n  return nullptr;\n}\n";
}

} // namespace
} // namespace graft

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: graft-schema-docs schema_docs.inc\n";
    return 2;
  }
  std::ofstream file(argv[1]);
  graft::writeDocumentation(file);
  return file.flush() ? 0 : 1;
}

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
void writeTexts(std::ostream& out, const OpSchema& schema) {
  const onnx::OpSchema* source = onnx::OpSchemaRegistry::Schema(std::string(schema.name), schema.sinceVersion,
                                                                std::string(schema.domain));
  out << literal(source && source->doc() ? source->doc() : "");
  for (ParameterIndex parameter = 0; parameter < parameterCount(schema); ++parameter)
    out << ",\n  "
        << literal(source ? describeParameter(*source, std::string(parameterName(schema, parameter))) : "");
}

void writeDocumentation(std::ostream& out) {
  out << "// Generated from libonnx's schemas. Do not edit.\n";
  for (size_t row = 0; row < allSchemas().size(); ++row) {
    out << "constexpr std::string_view texts" << row << "[] = {";
    writeTexts(out, allSchemas()[row]);
    out << "};\n";
  }
  out << "constexpr const std::string_view* documentationTable[] = {\n";
  for (size_t row = 0; row < allSchemas().size(); ++row)
    out << "  texts" << row << ",\n";
  out << "};\n";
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

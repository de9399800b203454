// Writes libonnx's schemas as constant C++ tables, so that nothing has to load libonnx to know an operator.
//
//     graft-schema-table op.h schema_table.inc schema_docs.inc

#include <onnx/defs/schema.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

namespace {

using Schemas = std::vector<onnx::OpSchema>;

constexpr const char* banner = "// Generated from libonnx's schemas. Do not edit.\n";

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

std::string literal(int64_t number) { return std::to_string(number); }

std::string literal(float number) {
  std::ostringstream out;
  out << std::hexfloat << number << 'F';
  return out.str();
}

/// Emits each distinct array once, and names it.
class Arrays {
public:
  explicit Arrays(std::ostream& out) : out_(out) {}

  template <class Items, class Show>
  std::string define(const std::string& type, const Items& items, Show show) {
    if (items.empty()) return "{}";
    std::string body;
    for (const auto& item : items)
      body += "\n  " + show(item) + ",";
    const auto [entry, isNew] = names_.emplace(type + body, "array" + std::to_string(names_.size()));
    if (isNew) out_ << "constexpr " << type << ' ' << entry->second << "[] = {" << body << "\n};\n";
    return entry->second;
  }

  /// An attribute's default, which is either one value or a list.
  template <class Item, class List>
  std::string defineDefault(const std::string& type, bool isSingle, const Item& single, const List& list) {
    const auto items = isSingle ? std::vector<Item>{single} : std::vector<Item>(list.begin(), list.end());
    return define(type, items, [](const Item& item) { return literal(item); });
  }

private:
  std::ostream& out_;
  std::map<std::string, std::string> names_;
};

/// The number of the element type in "tensor(float)".
std::optional<int> tensorElementType(const std::string& type) {
  constexpr std::string_view prefix = "tensor(";
  if (!type.starts_with(prefix)) return std::nullopt;
  std::string name = type.substr(prefix.size(), type.size() - prefix.size() - 1);
  std::transform(name.begin(), name.end(), name.begin(), ::toupper);
  onnx::TensorProto::DataType number{};
  if (!onnx::TensorProto::DataType_Parse(name, &number)) throw std::runtime_error("unknown type " + type);
  return number;
}

std::string operandRow(const onnx::OpSchema::FormalParameter& operand) {
  uint32_t tensorTypes = 0;
  bool allowsContainers = false;
  for (const onnx::DataType type : operand.GetTypes()) {
    if (const auto number = tensorElementType(*type))
      tensorTypes |= 1U << *number;
    else
      allowsContainers = true;
  }
  std::ostringstream out;
  out << std::boolalpha << '{' << literal(operand.GetName()) << ", " << literal(operand.GetTypeStr())
      << ", OperandSchema::Arity{" << int{operand.GetOption()} << "}, " << operand.GetIsHomogeneous() << ", "
      << allowsContainers << ", " << tensorTypes << "U}";
  return out.str();
}

std::string attributeRow(const onnx::OpSchema::Attribute& attribute, Arrays& arrays) {
  const onnx::AttributeProto& value = attribute.default_value;
  std::ostringstream out;
  out << std::boolalpha << '{' << literal(attribute.name) << ", AttributeKind{" << int{attribute.type}
      << "}, " << attribute.required << ", " << (value.type() != onnx::AttributeProto::UNDEFINED) << ", "
      << arrays.defineDefault("int64_t", value.has_i(), value.i(), value.ints()) << ", "
      << arrays.defineDefault("float", value.has_f(), value.f(), value.floats()) << ", "
      << arrays.defineDefault("std::string_view", value.has_s(), value.s(), value.strings()) << '}';
  return out.str();
}

std::vector<onnx::OpSchema::Attribute> attributesOf(const onnx::OpSchema& schema) {
  std::map<std::string, const onnx::OpSchema::Attribute*> byName;
  for (const auto& [name, attribute] : schema.attributes())
    byName.emplace(name, &attribute);
  std::vector<onnx::OpSchema::Attribute> sorted;
  sorted.reserve(byName.size());
  for (const auto& [name, attribute] : byName)
    sorted.push_back(*attribute);
  return sorted;
}

void writeEnum(std::ostream& out, const Schemas& schemas) {
  out << banner << "#pragma once\n\n#include <cstdint>\n\nnamespace graft {\n\n"
      << "/// The operators of the default domain. The numbers may change between releases.\n"
      << "enum class Op : uint16_t {\n  Unknown,\n";
  int count = 1;
  std::string last;
  for (const onnx::OpSchema& schema : schemas) {
    if (!schema.domain().empty() || schema.Name() == last) continue;
    last = schema.Name();
    out << "  " << last << ",\n";
    ++count;
  }
  out << "};\n\ninline constexpr int opCount = " << count
      << ";\n\n/// The newest opset of the default domain.\n"
      << "inline constexpr int latestOpset = "
      << onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at("").second
      << ";\n\n} // namespace graft\n";
}

void writeTable(std::ostream& out, const Schemas& schemas) {
  out << banner;
  Arrays arrays(out);
  std::ostringstream rows;
  for (const onnx::OpSchema& schema : schemas) {
    rows << std::boolalpha << "  {" << literal(schema.domain()) << ", " << literal(schema.Name())
         << ", Op::" << (schema.domain().empty() ? schema.Name() : "Unknown") << ", " << schema.SinceVersion()
         << ", " << schema.Deprecated() << ", " << arrays.define("OperandSchema", schema.inputs(), operandRow)
         << ", " << arrays.define("OperandSchema", schema.outputs(), operandRow) << ", "
         << arrays.define("AttributeSchema", attributesOf(schema),
                          [&](const auto& attribute) { return attributeRow(attribute, arrays); })
         << ", " << schema.min_input() << ", " << schema.max_input() << ", " << schema.min_output() << ", "
         << schema.max_output() << "},\n";
  }
  out << "// Sorted by domain, name and version.\nconstexpr OpSchema schemaTable[] = {\n"
      << rows.str() << "};\n";

  const auto& ranges = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  out << "constexpr std::pair<std::string_view, int> latestOpsets[] = {\n";
  for (const auto& [domain, range] : std::map(ranges.begin(), ranges.end()))
    out << "  {" << literal(domain) << ", " << range.second << "},\n";
  out << "};\n";
}

/// A row for each schema: the operator's text, then each parameter's.
void writeDocumentation(std::ostream& out, const Schemas& schemas) {
  out << banner;
  Arrays arrays(out);
  std::string rows;
  for (const onnx::OpSchema& schema : schemas) {
    std::vector<std::string> texts{schema.doc() ? schema.doc() : ""};
    for (const auto& input : schema.inputs())
      texts.push_back(input.GetDescription());
    for (const auto& attribute : attributesOf(schema))
      texts.push_back(attribute.description);
    rows += "  " + arrays.define("std::string_view", texts, [](const auto& text) { return literal(text); }) +
            ",\n";
  }
  out << "constexpr const std::string_view* documentationTable[] = {\n" << rows << "};\n";
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: graft-schema-table op.h schema_table.inc schema_docs.inc\n";
    return 2;
  }
  Schemas schemas = onnx::OpSchemaRegistry::get_all_schemas_with_history();
  std::sort(schemas.begin(), schemas.end(), [](const onnx::OpSchema& a, const onnx::OpSchema& b) {
    return std::tuple(a.domain(), a.Name(), a.SinceVersion()) <
           std::tuple(b.domain(), b.Name(), b.SinceVersion());
  });
  std::ofstream header(argv[1]), table(argv[2]), documentation(argv[3]);
  writeEnum(header, schemas);
  writeTable(table, schemas);
  writeDocumentation(documentation, schemas);
  return header.flush() && table.flush() && documentation.flush() ? 0 : 1;
}

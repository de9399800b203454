#include "compiler/sema/type.h"

#include "runtime/support/text.h"

namespace graft::sema {
namespace {

Type compound(Type::Kind kind, std::vector<Type> parts) {
  Type type(kind);
  type.parts = std::move(parts);
  return type;
}

std::string showString(const std::string& text) {
  std::string shown = "\"";
  for (const char character : text) {
    if (character == '"' || character == '\\' || character == '\n' || character == '\t') shown += '\\';
    shown += character == '\n' ? 'n' : character == '\t' ? 't' : character;
  }
  return shown + '"';
}

} // namespace

Type Type::listOf(Type element) { return compound(Kind::List, {std::move(element)}); }
Type Type::optionalOf(Type type) {
  return type.is(Kind::Optional) ? type : compound(Kind::Optional, {std::move(type)});
}
Type Type::tupleOf(std::vector<Type> fields) { return compound(Kind::Tuple, std::move(fields)); }

bool Type::operator==(const Type& other) const { return kind == other.kind && parts == other.parts; }

std::string Type::str() const {
  switch (kind) {
  case Kind::Int: return "int";
  case Kind::Float: return "float";
  case Kind::Bool: return "bool";
  case Kind::String: return "string";
  case Kind::DType: return "dtype";
  case Kind::Dim: return "dim";
  case Kind::Value: return "value";
  case Kind::Graph: return "graph";
  case Kind::AnyOperator: return "operator";
  case Kind::Operand: return "value or number";
  case Kind::Rest: return "**parameters";
  case Kind::List: return concat('[', element().str(), ']');
  case Kind::Optional: return element().is(Kind::Nothing) ? "none" : element().str() + '?';
  case Kind::Tuple: return concat('(', join(parts, ", ", [](const Type& field) { return field.str(); }), ')');
  case Kind::Nothing: break;
  }
  return "";
}

std::string show(const Literal& literal) {
  if (const auto* truth = std::get_if<bool>(&literal)) return *truth ? "true" : "false";
  if (const auto* integer = std::get_if<int64_t>(&literal)) return concat(*integer);
  if (const auto* text = std::get_if<std::string>(&literal)) return showString(*text);
  if (const auto* type = std::get_if<ElementType>(&literal)) return std::string(nameOf(*type));
  if (const auto* number = std::get_if<double>(&literal)) {
    const std::string digits = shortestDigits(*number);
    return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
  }
  return "none";
}

} // namespace graft::sema

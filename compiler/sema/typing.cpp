#include "compiler/sema/typing.h"

#include <algorithm>

namespace graft::sema {

using enum Type::Kind;

namespace {

bool isOperand(const Type& type) { return type.is(Value) || type.is(Operand) || isConstantData(type); }

} // namespace

bool isNumber(const Type& type) { return type.is(Int) || type.is(Dim) || type.is(Float); }

bool isConstantData(const Type& type) {
  const Type& element = type.is(List) ? type.element() : type;
  return isNumber(element) || element.is(Bool) || element.is(String) || type.isListOf(Nothing);
}

bool mentions(const Type& type, Type::Kind kind) {
  return type.is(kind) ||
         std::ranges::any_of(type.parts, [&](const Type& part) { return mentions(part, kind); });
}

Type replacing(Type type, Type::Kind from, Type::Kind to) {
  if (type.is(from)) return to;
  for (Type& part : type.parts)
    part = replacing(std::move(part), from, to);
  return type;
}

bool isConvertible(const Type& from, const Type& to) {
  if (from == to || from.is(Nothing)) return true;
  if (to.is(Optional)) return isConvertible(from.withoutOptional(), to.element());
  if (from.is(Optional)) return !from.element().is(Nothing) && isConvertible(from.element(), to);
  if (to.is(Operand)) return isOperand(from);
  if (isNumber(from)) return isNumber(to) && !from.is(Float);
  return from.kind == to.kind && std::ranges::equal(from.parts, to.parts, isConvertible);
}

std::optional<Type> commonType(const Type& a, const Type& b) {
  if (a == b || b.is(Nothing)) return a;
  if (a.is(Nothing)) return b;
  if (a.is(Optional) || b.is(Optional)) {
    const std::optional<Type> present = commonType(a.withoutOptional(), b.withoutOptional());
    return present ? std::optional(Type::optionalOf(*present)) : std::nullopt;
  }
  if (isNumber(a) && isNumber(b)) return a.is(Float) || b.is(Float) ? Float : Dim;
  if (isOperand(a) && isOperand(b) && !(isConstantData(a) && isConstantData(b))) return Operand;
  if (a.kind != b.kind || a.parts.size() != b.parts.size()) return std::nullopt;

  Type common(a.kind);
  for (size_t at = 0; at < a.parts.size(); ++at) {
    std::optional<Type> part = commonType(a.parts[at], b.parts[at]);
    if (!part) return std::nullopt;
    common.parts.push_back(std::move(*part));
  }
  return common;
}

Type typeOf(const Literal& literal) {
  constexpr Type::Kind kinds[] = {Nothing, Bool, Int, Float, String, DType};
  return literal.index() == 0 ? Type::optionalOf(Nothing) : kinds[literal.index()];
}

std::string describe(const Type& type) {
  if (type.is(Nothing)) return "an attribute that rules cannot read";
  if (type.is(Rest)) return "a set of parameters";
  if (type.is(List)) return type.isListOf(Nothing) ? "an empty list" : "a list " + type.str();
  if (type.is(Tuple)) return "a tuple " + type.str();
  if (type.is(Optional)) return type.element().is(Nothing) ? "none" : "an optional " + type.element().str();
  return (type.is(Int) ? "an " : "a ") + type.str();
}

} // namespace graft::sema

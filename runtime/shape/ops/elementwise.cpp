// Operators that work element by element, and the arithmetic on contents.
#include "runtime/schema/traits.h"
#include "runtime/shape/ops/functions.h"

#include <cmath>

namespace graft::shape {
namespace {

Dim elementOf(Truth truth) { return truth == Truth::Unknown ? Dim::unknown() : Dim(truth == Truth::True); }

/// Only float and double are computed here; rounding to narrower types is left to folding.
Dim roundedTo(ElementType type, double real) {
  if (type == ElementType::Float) return shape::elementOf(static_cast<float>(real));
  return type == ElementType::Double ? shape::elementOf(real) : Dim::unknown();
}

Dim applyToInteger(Op op, Dim x) {
  switch (op) {
  case Op::Abs: return maxOf(x, -x);
  case Op::Neg: return -x;
  case Op::Not: return 1 - x;
  case Op::Relu: return maxOf(x, 0);
  case Op::Sign: return minOf(maxOf(x, -1), 1);
  default: return Dim::unknown();
  }
}

Dim applyToReal(Op op, ElementType type, Dim element) {
  const std::optional<double> x = realOf(element);
  if (!x) return Dim::unknown();
  switch (op) {
  case Op::Ceil: return roundedTo(type, std::ceil(*x));
  case Op::Floor: return roundedTo(type, std::floor(*x));
  case Op::Neg: return roundedTo(type, -*x);
  case Op::Sqrt: return roundedTo(type, std::sqrt(*x));
  default: return Dim::unknown();
  }
}

void inferUnary(Call& call) {
  const Facts& x = call.input(0);
  const Op op = call.node().op();
  DimVector elements;
  for (const Dim element : x.elements)
    elements.push_back(isFloat(x.elementType) ? applyToReal(op, x.elementType, element)
                                              : fitted(applyToInteger(op, element), x.elementType));
  call.set(0, x.shape(), elements);
}

void inferClip(Call& call) {
  const Facts& x = call.input(0);
  DimVector elements = copyOf(x.contents().value_or(Dims()));
  for (Dim& element : elements) {
    if (call.has(1)) element = maxOf(element, call.scalar(1));
    if (call.has(2)) element = minOf(element, call.scalar(2));
  }
  call.set(0, x.shape(), elements);
}

Dim cast(Dim element, ElementType from, ElementType to) {
  if (from == to) return element;
  if (!isFloat(from)) {
    if (to == ElementType::Bool)
      return isNonNegative(element) ? minOf(element, 1) : 1 - elementOf(proveEqual(element, 0));
    if (!isFloat(to)) return fitted(element, to);
    // A larger number would be rounded twice.
    const bool isExact = element.isStatic() && std::abs(static_cast<double>(element.value())) < 0x1p53;
    return isExact ? roundedTo(to, static_cast<double>(element.value())) : Dim::unknown();
  }
  const std::optional<double> real = realOf(element);
  if (!real || !(std::abs(*real) < 0x1p62)) return Dim::unknown();
  if (to == ElementType::Bool) return *real != 0;
  if (isFloat(to)) return roundedTo(to, *real);
  // Runtimes differ on fractions for the narrow types.
  return bitWidth(to) >= 8 ? fitted(static_cast<int64_t>(*real), to) : Dim::unknown();
}

void inferCast(Call& call) {
  if (call.node().is(Op::Cast)) call.setTypeFrom("to", ElementType::Undefined);
  const Facts& x = call.input(0);
  DimVector elements;
  for (const Dim element : x.elements)
    elements.push_back(cast(element, x.elementType, call.outputType()));
  call.set(0, x.shape(), elements);
}

Dim power(Dim base, Dim exponent) {
  constexpr int64_t maxExponent = 8, maxExactInDouble = int64_t{1} << 53;
  if (!exponent.isStatic() || exponent.value() < 0 || exponent.value() > maxExponent) return Dim::unknown();
  const Dim result = productOf(DimVector(exponent.value(), base));
  const bool isRounded = result.lowerBound() > maxExactInDouble || result.upperBound() < -maxExactInDouble;
  return isRounded ? Dim::unknown() : result;
}

Dim combineIntegers(Call& call, Dim a, Dim b) {
  switch (call.node().op()) {
  case Op::Add: return a + b;
  case Op::Sub: return a - b;
  case Op::Mul: return a * b;
  case Op::Div: return truncDiv(a, b);
  case Op::Mod: return call.integer("fmod") ? a - truncDiv(a, b) * b : floorMod(a, b);
  case Op::Pow: return call.input(1).contents() ? power(a, b) : Dim::unknown();
  case Op::Min: return minOf(a, b);
  case Op::Max: return maxOf(a, b);
  case Op::And: return a == 0 || b == 0 ? 0 : minOf(a, b);
  case Op::Or: return a == 1 || b == 1 ? 1 : maxOf(a, b);
  case Op::Xor: return maxOf(a - b, b - a);
  case Op::Equal: return elementOf(proveEqual(a, b));
  case Op::Less: return elementOf(proveLess(a, b));
  case Op::LessOrEqual: return elementOf(proveLessEqual(a, b));
  case Op::Greater: return elementOf(proveLess(b, a));
  case Op::GreaterOrEqual: return elementOf(proveLessEqual(b, a));
  default: return Dim::unknown();
  }
}

Dim combineReals(Op op, ElementType type, std::optional<double> a, std::optional<double> b) {
  if (!a || !b) return Dim::unknown();
  switch (op) {
  case Op::Add: return roundedTo(type, *a + *b);
  case Op::Sub: return roundedTo(type, *a - *b);
  case Op::Mul: return roundedTo(type, *a * *b);
  case Op::Div: return roundedTo(type, *a / *b);
  default: return Dim::unknown();
  }
}

Dim broadcastElement(Call& call, Index index) {
  Dim result = elementAt(call.input(0), index);
  if (call.node().is(Op::Where)) {
    const Dim ifTrue = elementAt(call.input(1), index), ifFalse = elementAt(call.input(2), index);
    if (result.isStatic()) return result != 0 ? ifTrue : ifFalse;
    return ifTrue == ifFalse ? ifTrue : Dim::unknown();
  }
  const ElementType type = call.input(0).elementType;
  if (call.inputCount() < 2) return result;
  for (size_t i = 1; i < call.inputCount(); ++i) {
    const Dim operand = elementAt(call.input(i), index);
    result = isFloat(type) ? combineReals(call.node().op(), type, realOf(result), realOf(operand))
                           : fitted(combineIntegers(call, result, operand), call.outputType());
  }
  return result;
}

void inferBroadcast(Call& call) {
  DimVector shape;
  bool hasElements = false;
  for (size_t i = 0; i < call.inputCount(); ++i) {
    const Facts& operand = call.input(i);
    if (!operand.hasRank) return;
    call.broadcast(shape, operand.dims);
    hasElements |= !operand.elements.empty();
  }
  const auto element = [&](Index index) { return broadcastElement(call, index); };
  call.set(0, shape, hasElements ? generate(shape, element) : DimVector());
}

} // namespace

void addElementwise(FunctionTable& table) {
  for (size_t i = 0; i < opCount; ++i) {
    const auto op = static_cast<Op>(i);
    if (hasTrait(op, Trait::UnaryElementwise)) table.add(op, inferUnary);
    if (hasTrait(op, Trait::Broadcasting)) table.add(op, inferBroadcast);
  }
  table.add({Op::Cast, Op::CastLike}, inferCast);
  table.add(Op::Clip, inferClip);
  table.add(Op::Identity, [](Call& call) { call.setFacts(0, call.input(0)); });
  table.add(Op::BitCast, [](Call& call) {
    call.setTypeFrom("to", ElementType::Undefined);
    inferSameShape(call);
  });
  table.add({Op::PRelu, Op::RegexFullMatch}, inferSameShape);
}

} // namespace graft::shape

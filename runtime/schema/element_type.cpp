#include "graft/element_type.h"

namespace graft {
namespace {

enum class Family : uint8_t { Other, Bool, Signed, Unsigned, Float };

struct Description {
  std::string_view name;
  unsigned bits;
  Family family;
  /// Significant binary digits.
  int digits = 0;
  /// Of floats: the exponents of the largest and of the smallest power of two.
  int maxExponent = 0, minExponent = 0;
  bool hasInfinity = false, hasNan = false, hasNegativeZero = false;
};

using enum Family;

// clang-format off
constexpr Description descriptions[elementTypeCount] = {
    {"undefined", 0, Other},
    {"float", 32, Float, 24, 127, -149, true, true, true},
    {"uint8", 8, Unsigned, 8},
    {"int8", 8, Signed, 7},
    {"uint16", 16, Unsigned, 16},
    {"int16", 16, Signed, 15},
    {"int32", 32, Signed, 31},
    {"int64", 64, Signed, 63},
    {"string", 0, Other},
    {"bool", 8, Bool, 1},
    {"float16", 16, Float, 11, 15, -24, true, true, true},
    {"double", 64, Float, 53, 1023, -1074, true, true, true},
    {"uint32", 32, Unsigned, 32},
    {"uint64", 64, Unsigned, 64},
    {"complex64", 64, Other},
    {"complex128", 128, Other},
    {"bfloat16", 16, Float, 8, 127, -133, true, true, true},
    {"float8e4m3fn", 8, Float, 4, 8, -9, false, true, true},
    {"float8e4m3fnuz", 8, Float, 4, 7, -10, false, true, false},
    {"float8e5m2", 8, Float, 3, 15, -16, true, true, true},
    {"float8e5m2fnuz", 8, Float, 3, 15, -17, false, true, false},
    {"uint4", 4, Unsigned, 4},
    {"int4", 4, Signed, 3},
    {"float4e2m1", 4, Float, 2, 2, -1, false, false, true},
    {"float8e8m0", 8, Float, 1, 127, -127, false, true, false},
    {"uint2", 2, Unsigned, 2},
    {"int2", 2, Signed, 1},
    {"float6e2m3", 6, Float, 4, 2, -3, false, false, true},
    {"float6e3m2", 6, Float, 3, 4, -4, false, false, true},
};
// clang-format on

const Description& describe(ElementType type) {
  return descriptions[isKnown(type) ? static_cast<int>(type) : 0];
}

bool floatHolds(const Description& wide, const Description& narrow) {
  return wide.digits >= narrow.digits && wide.maxExponent >= narrow.maxExponent &&
         wide.minExponent <= narrow.minExponent && wide.hasInfinity >= narrow.hasInfinity &&
         wide.hasNan >= narrow.hasNan && wide.hasNegativeZero >= narrow.hasNegativeZero;
}

bool floatHoldsIntegers(const Description& real, const Description& integer) {
  // The lowest signed integer is a power of two, one digit longer than the highest.
  const int exponent = integer.family == Signed ? integer.digits : integer.digits - 1;
  return real.digits >= integer.digits && real.maxExponent >= exponent;
}

} // namespace

std::string_view nameOf(ElementType type) { return describe(type).name; }

std::optional<ElementType> elementTypeNamed(std::string_view name) {
  for (int number = 1; number < elementTypeCount; ++number)
    if (descriptions[number].name == name) return ElementType{number};
  return std::nullopt;
}

unsigned bitWidth(ElementType type) { return describe(type).bits; }
bool isFloat(ElementType type) { return describe(type).family == Float; }
bool isSignedInteger(ElementType type) { return describe(type).family == Signed; }
bool isInteger(ElementType type) { return isSignedInteger(type) || describe(type).family == Unsigned; }

bool isLosslessCast(ElementType from, ElementType to) {
  if (from == to) return isKnown(from);
  const Description &source = describe(from), &target = describe(to);
  // float8e8m0 has neither zero nor a sign.
  if (source.family == Other || to == ElementType::Float8E8M0) return false;
  switch (target.family) {
  case Float: return source.family == Float ? floatHolds(target, source) : floatHoldsIntegers(target, source);
  case Signed: return source.family != Float && target.digits >= source.digits;
  case Unsigned:
    return (source.family == Unsigned || source.family == Bool) && target.digits >= source.digits;
  default: return false;
  }
}

} // namespace graft

// Arithmetic on integers, floats and dims.
#include "runtime/match/attempt.h"

#include <cmath>

namespace graft::match::builtin {
namespace {

constexpr Datum unknown = Datum::unknown();

/// One operation on each kind of number.
struct Arithmetic {
  Datum (*onIntegers)(int64_t, int64_t);
  Datum (*onFloats)(double, double);
  Dim (*onDims)(Dim, Dim);

  Datum operator()(Match& match, Datum a, Datum b) const {
    if (a.isIntegral() && b.isIntegral()) return onIntegers(a.integer(), b.integer());
    if (a.isNumber() && b.isNumber()) {
      const Datum result = onFloats(a.real(), b.real());
      const bool overflowed = result.isNumber() && std::isinf(result.real()) && std::isfinite(a.real()) &&
                              std::isfinite(b.real());
      return overflowed ? unknown : result;
    }
    if (a.dim().isUnknown() || b.dim().isUnknown()) return unknown;
    return Attempt::of(match).fromDim(onDims(a.dim(), b.dim()));
  }
};

Datum floorDivideIntegers(int64_t a, int64_t b) {
  if (b == 0 || (a == INT64_MIN && b == -1)) return unknown;
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

/// Python's remainder, from C's.
template <class Number>
Number withSignOf(Number divisor, Number remainder) {
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

constexpr Arithmetic addition{
    [](int64_t a, int64_t b) { return __builtin_add_overflow(a, b, &a) ? unknown : Datum(a); },
    [](double a, double b) { return Datum(a + b); },
    [](Dim a, Dim b) { return a + b; },
};

constexpr Arithmetic subtraction{
    [](int64_t a, int64_t b) { return __builtin_sub_overflow(a, b, &a) ? unknown : Datum(a); },
    [](double a, double b) { return Datum(a - b); },
    [](Dim a, Dim b) { return a - b; },
};

constexpr Arithmetic multiplication{
    [](int64_t a, int64_t b) { return __builtin_mul_overflow(a, b, &a) ? unknown : Datum(a); },
    [](double a, double b) { return Datum(a * b); },
    [](Dim a, Dim b) { return a * b; },
};

constexpr Arithmetic division{
    [](int64_t a, int64_t b) {
      return b == 0 ? unknown : Datum(static_cast<double>(a) / static_cast<double>(b));
    },
    [](double a, double b) { return b == 0 ? unknown : Datum(a / b); },
    [](Dim, Dim) { return Dim::unknown(); },
};

constexpr Arithmetic floorDivision{
    floorDivideIntegers,
    [](double a, double b) {
      return b == 0 ? unknown : Datum(std::round((a - withSignOf(b, std::fmod(a, b))) / b));
    },
    floorDiv,
};

constexpr Arithmetic remainder{
    [](int64_t a, int64_t b) { return b == 0 ? unknown : Datum(b == -1 ? 0 : withSignOf(b, a % b)); },
    [](double a, double b) { return b == 0 ? unknown : Datum(withSignOf(b, std::fmod(a, b))); },
    floorMod,
};

Datum raiseFloat(double base, double exponent) {
  const double result = std::pow(base, exponent);
  return std::isnan(result) || (base == 0 && exponent < 0) ? unknown : Datum(result);
}

/// As in Python, a negative exponent gives a fraction.
Datum raiseInteger(int64_t base, int64_t exponent) {
  if (exponent < 0) return raiseFloat(static_cast<double>(base), static_cast<double>(exponent));
  int64_t result = 1;
  for (; exponent != 0; exponent /= 2)
    if ((exponent % 2 != 0 && __builtin_mul_overflow(result, base, &result)) ||
        (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
      return unknown;
  return result;
}

constexpr Arithmetic power{raiseInteger, raiseFloat, [](Dim, Dim) { return Dim::unknown(); }};

// With a NaN, Python's min and max depend on the order, and ONNX's do not; neither answer is safe.
constexpr Arithmetic minimum{
    [](int64_t a, int64_t b) { return Datum(std::min(a, b)); },
    [](double a, double b) { return std::isunordered(a, b) ? unknown : Datum(std::min(a, b)); },
    minOf,
};

constexpr Arithmetic maximum{
    [](int64_t a, int64_t b) { return Datum(std::max(a, b)); },
    [](double a, double b) { return std::isunordered(a, b) ? unknown : Datum(std::max(a, b)); },
    maxOf,
};

Datum reduce(Match& match, const Arithmetic& combine, Datum list, Datum ifEmpty) {
  if (!list.is(Datum::Kind::List)) return unknown;
  if (list.items().empty()) return ifEmpty;
  Datum result = list[0];
  for (Datum item : list.items().subspan(1))
    result = combine(match, result, item);
  return result;
}

Datum convertEach(Match& match, Datum datum, Datum (*convert)(Datum)) {
  if (!datum.is(Datum::Kind::List)) return datum.isNone() ? datum : convert(datum);
  return Attempt::of(match).makeList(
      datum.items().size(), [&](size_t index) { return convertEach(match, datum.items()[index], convert); });
}

} // namespace

Datum add(Match& match, Datums operands) { return addition(match, operands[0], operands[1]); }
Datum subtract(Match& match, Datums operands) { return subtraction(match, operands[0], operands[1]); }
Datum multiply(Match& match, Datums operands) { return multiplication(match, operands[0], operands[1]); }
Datum divide(Match& match, Datums operands) { return division(match, operands[0], operands[1]); }
Datum floorDivide(Match& match, Datums operands) { return floorDivision(match, operands[0], operands[1]); }
Datum modulo(Match& match, Datums operands) { return remainder(match, operands[0], operands[1]); }

Datum min(Match& match, Datums operands) { return reduce(match, minimum, operands[0], unknown); }
Datum max(Match& match, Datums operands) { return reduce(match, maximum, operands[0], unknown); }
Datum sum(Match& match, Datums operands) { return reduce(match, addition, operands[0], 0); }
Datum prod(Match& match, Datums operands) { return reduce(match, multiplication, operands[0], 1); }

Datum negate(Match& match, Datums operands) {
  const Datum number = operands[0];
  return number.is(Datum::Kind::Float) ? Datum(-number.real(), number.precision())
                                       : subtraction(match, 0, number);
}

Datum abs(Match& match, Datums operands) {
  if (!operands[0].isNumber()) return unknown;
  return std::signbit(operands[0].real()) ? negate(match, operands) : operands[0];
}

Datum sqrt(Match& /*match*/, Datums operands) {
  return operands[0].isNumber() && !(operands[0].real() < 0) ? Datum(std::sqrt(operands[0].real())) : unknown;
}

Datum truncate(Match& /*match*/, Datums operands) {
  const Datum number = operands[0];
  if (number.isIntegral()) return number.integer();
  const bool fits = number.isNumber() && number.real() >= -0x1p63 && number.real() < 0x1p63;
  return fits ? Datum(static_cast<int64_t>(number.real())) : unknown;
}

Datum floor(Match& match, Datums operands) {
  return truncate(match, {operands[0].is(Datum::Kind::Float) ? std::floor(operands[0].real()) : operands[0]});
}

Datum ceil(Match& match, Datums operands) {
  return truncate(match, {operands[0].is(Datum::Kind::Float) ? std::ceil(operands[0].real()) : operands[0]});
}

Datum log2(Match& /*match*/, Datums operands) {
  return operands[0].isNumber() && !(operands[0].real() <= 0) ? Datum(std::log2(operands[0].real()))
                                                              : unknown;
}

Datum pow(Match& match, Datums operands) { return power(match, operands[0], operands[1]); }

Datum close(Match& /*match*/, Datums operands) {
  return operands[0].isNumber() && operands[1].isNumber() ? Datum(areClose(operands[0], operands[1]))
                                                          : unknown;
}

Datum isFinite(Match& /*match*/, Datums operands) {
  return operands[0].isNumber() ? Datum(std::isfinite(operands[0].real())) : unknown;
}

Datum toInt(Match& match, Datums operands) {
  return convertEach(match, operands[0],
                     [](Datum number) { return number.isIntegral() ? Datum(number.integer()) : unknown; });
}

Datum toFloat(Match& match, Datums operands) {
  return convertEach(match, operands[0], [](Datum number) {
    if (!number.isIntegral()) return number.isNumber() ? number : unknown;
    // An integer that a double would round stays as it is, and so still compares exactly.
    return std::abs(number.real()) < 0x1p53 ? Datum(number.real()) : number;
  });
}

} // namespace graft::match::builtin

#include "runtime/symbolic/rational.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/Support/raw_ostream.h>

#include <charconv>
#include <cstdlib>

namespace graft::symbolic {
namespace {

std::string textOf(const llvm::DynamicAPInt& integer) {
  std::string text;
  llvm::raw_string_ostream(text) << integer;
  return text;
}

template <class Float>
Rational shortestDecimal(Float number) {
  char text[32];
  return Rational::parse({text, std::to_chars(std::begin(text), std::end(text), number).ptr});
}

} // namespace

Rational::Rational(const llvm::DynamicAPInt& numerator, const llvm::DynamicAPInt& denominator)
    : numerator_(numerator), denominator_(denominator) {
  if (denominator_ == 1) return;
  llvm::DynamicAPInt common = gcd(abs(numerator_), abs(denominator_));
  if (denominator_ < 0) common = -common;
  numerator_ /= common;
  denominator_ /= common;
}

Rational Rational::parse(std::string_view decimal) {
  const auto [digits, scale] = llvm::StringRef(decimal).split('e');
  int exponent = 0;
  std::ignore = scale.ltrim('+').getAsInteger(10, exponent);
  Rational number;
  bool isFraction = false;
  for (const char digit : digits) {
    isFraction = isFraction || digit == '.';
    if (digit < '0' || digit > '9') continue;
    number = number * 10 + (digit - '0');
    exponent -= isFraction ? 1 : 0;
  }
  number = exponent < 0 ? number / power(10, -exponent) : number * power(10, exponent);
  return digits.starts_with('-') ? -number : number;
}

Rational Rational::written(double number) { return shortestDecimal(number); }
Rational Rational::written(float number) { return shortestDecimal(number); }

Rational Rational::power(int64_t base, unsigned exponent) {
  Rational result = 1;
  for (; exponent > 0; --exponent)
    result.numerator_ *= base;
  return result;
}

Rational Rational::floor() const { return {floorDiv(numerator_, denominator_), llvm::DynamicAPInt(1)}; }

std::optional<int64_t> Rational::toInteger() const {
  if (!isInteger() || numerator_ < INT64_MIN || numerator_ > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(numerator_);
}

double Rational::toDouble() const {
  return static_cast<double>(std::strtold(textOf(numerator_).c_str(), nullptr) /
                             std::strtold(textOf(denominator_).c_str(), nullptr));
}

std::string Rational::str() const {
  return isInteger() ? textOf(numerator_) : textOf(numerator_) + '/' + textOf(denominator_);
}

// LLVM's own hash depends on how wide a number happens to be stored.
size_t Rational::hash() const {
  constexpr int64_t prime = 1'000'000'007;
  return llvm::hash_combine(static_cast<int64_t>(numerator_ % prime),
                            static_cast<int64_t>(denominator_ % prime));
}

Rational operator+(const Rational& a, const Rational& b) {
  if (a.denominator_ == b.denominator_) return {a.numerator_ + b.numerator_, a.denominator_};
  return {a.numerator_ * b.denominator_ + b.numerator_ * a.denominator_, a.denominator_ * b.denominator_};
}

Rational operator*(const Rational& a, const Rational& b) {
  return {a.numerator_ * b.numerator_, a.denominator_ * b.denominator_};
}

Rational operator/(const Rational& a, const Rational& b) {
  return {a.numerator_ * b.denominator_, a.denominator_ * b.numerator_};
}

std::strong_ordering operator<=>(const Rational& a, const Rational& b) {
  if (a == b) return std::strong_ordering::equal;
  const bool isLess = a.denominator_ == b.denominator_
                          ? a.numerator_ < b.numerator_
                          : a.numerator_ * b.denominator_ < b.numerator_ * a.denominator_;
  return isLess ? std::strong_ordering::less : std::strong_ordering::greater;
}

} // namespace graft::symbolic

// Exact fractions of any size.
#pragma once

#include <llvm/ADT/DynamicAPInt.h>

#include <compare>
#include <optional>
#include <string>

namespace graft::symbolic {

class Rational {
public:
  Rational(int64_t integer = 0) : numerator_(integer) {}
  /// "-12", "0.25" or "1e-05".
  static Rational parse(std::string_view decimal);
  /// The shortest decimal that reads back as the finite `number`, so 0.1 is a tenth.
  static Rational written(double number);
  static Rational written(float number);
  static Rational power(int64_t base, unsigned exponent);

  bool isInteger() const { return denominator_ == 1; }
  Rational floor() const;
  /// Nothing unless it is an integer that fits.
  std::optional<int64_t> toInteger() const;
  double toDouble() const;
  /// "3", "-1/3".
  std::string str() const;
  size_t hash() const;

  Rational operator-() const { return {-numerator_, denominator_}; }
  friend Rational operator+(const Rational& a, const Rational& b);
  friend Rational operator-(const Rational& a, const Rational& b) { return a + -b; }
  friend Rational operator*(const Rational& a, const Rational& b);
  /// `b` must not be 0.
  friend Rational operator/(const Rational& a, const Rational& b);
  friend bool operator==(const Rational& a, const Rational& b) = default;
  friend std::strong_ordering operator<=>(const Rational& a, const Rational& b);

private:
  Rational(const llvm::DynamicAPInt& numerator, const llvm::DynamicAPInt& denominator);

  /// In lowest terms, with the sign above the line.
  llvm::DynamicAPInt numerator_, denominator_{1};
};

} // namespace graft::symbolic

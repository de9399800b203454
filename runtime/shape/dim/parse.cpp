// Dim names that are expressions: Python's, as Graft saves them, and SymPy's, as PyTorch does.
#include "runtime/shape/dim/expression.h"

#include <llvm/ADT/StringExtras.h>

namespace graft::shape {
namespace {

bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

/// SymPy writes floor(h/2 - 1/2), so the parts of an expression need not be whole.
struct Fraction {
  Dim top = Dim::unknown(), bottom = 1;

  Dim whole() const { return bottom == 1 ? top : Dim::unknown(); }
};

/// Every error becomes Dim::unknown(), which spreads to the result.
class Parser {
public:
  Parser(std::string_view text, FunctionRef<Dim(std::string_view)> symbolNamed)
      : rest_(text), symbolNamed_(symbolNamed) {}

  std::optional<Dim> parse() {
    const Dim dim = alternative().whole();
    return dim.isUnknown() || !rest_.trim().empty() ? std::nullopt : std::optional(dim);
  }

private:
  static constexpr int maxNesting = 64;
  static constexpr int64_t maxExponent = 8;

  bool take(llvm::StringRef token) {
    rest_ = rest_.ltrim();
    return rest_.consume_front(token);
  }

  Fraction alternative() {
    Fraction value = sum();
    while (take("or "))
      value = {ifZero(value.whole(), sum().whole())};
    return value;
  }

  Fraction sum() {
    Fraction value = product();
    while (true) {
      const int64_t sign = take("+") ? 1 : take("-") ? -1 : 0;
      if (sign == 0) return value;
      const Fraction other = product();
      value = {value.top * other.bottom + other.top * value.bottom * sign, value.bottom * other.bottom};
    }
  }

  Fraction product() {
    Fraction value = signedPower();
    while (true) {
      if (take("*")) {
        const Fraction other = signedPower();
        value = {value.top * other.top, value.bottom * other.bottom};
      } else if (take("//")) {
        value = {floorDiv(value.whole(), signedPower().whole())};
      } else if (take("/")) {
        value.bottom = value.bottom * signedPower().whole();
      } else if (take("%")) {
        value = {floorMod(value.whole(), signedPower().whole())};
      } else {
        return value;
      }
    }
  }

  Fraction signedPower() {
    int64_t sign = 1;
    while (take("-"))
      sign = -sign;
    const Fraction base = primary();
    if (!take("**")) return {base.top * sign, base.bottom};
    const std::optional<int64_t> exponent = primary().whole().asStatic();
    if (!exponent || *exponent < 1 || *exponent > maxExponent) return {};
    return {productOf(DimVector(*exponent, base.whole())) * sign};
  }

  Fraction primary() {
    if (take("(")) return arguments("");
    const llvm::StringRef word = rest_.take_while(isWordCharacter);
    rest_ = rest_.drop_front(word.size());
    if (isIdentifier(word)) return take("(") ? arguments(word) : Fraction{symbolNamed_(word)};
    int64_t number = 0;
    return word.getAsInteger(10, number) ? Fraction{} : Fraction{number};
  }

  /// What follows an opening parenthesis.
  Fraction arguments(llvm::StringRef function) {
    if (nesting_ == maxNesting) return {};
    ++nesting_;
    llvm::SmallVector<Fraction, 2> values{alternative()};
    while (take(","))
      values.push_back(alternative());
    --nesting_;
    return take(")") ? call(function.lower(), values) : Fraction{};
  }

  static Fraction call(const std::string& function, std::span<const Fraction> values) {
    const Fraction& first = values[0];
    if (function == "min" || function == "max") {
      Dim result = first.whole();
      for (const Fraction& value : values.subspan(1))
        result = function == "min" ? minOf(result, value.whole()) : maxOf(result, value.whole());
      return {result};
    }
    if (values.size() == 1) {
      if (function.empty()) return first;
      if (function == "floor") return {floorDiv(first.top, first.bottom)};
      if (function == "ceiling" || function == "ceil") return {ceilDiv(first.top, first.bottom)};
    } else if (values.size() == 2) {
      if (function == "floordiv") return {floorDiv(first.whole(), values[1].whole())};
      if (function == "ceildiv") return {ceilDiv(first.whole(), values[1].whole())};
      if (function == "mod" || function == "pythonmod") return {floorMod(first.whole(), values[1].whole())};
    }
    return {};
  }

  llvm::StringRef rest_;
  FunctionRef<Dim(std::string_view)> symbolNamed_;
  int nesting_ = 0;
};

} // namespace

bool isIdentifier(std::string_view text) {
  return !text.empty() && !llvm::isDigit(text[0]) && std::ranges::all_of(text, isWordCharacter);
}

std::optional<Dim> parseDim(std::string_view text, FunctionRef<Dim(std::string_view)> symbolNamed) {
  return Parser(text, symbolNamed).parse();
}

} // namespace graft::shape

// Formulas over integers and real numbers. Each is built in a normal form and exists once, so `a + b` and
// `b + a` are the same term, and a formula of numbers alone is a number.
#pragma once

#include "graft/function_ref.h"
#include "runtime/symbolic/rational.h"

#include <llvm/ADT/SmallVector.h>

#include <bitset>
#include <concepts>
#include <span>

namespace graft::symbolic {

/// Thrown where something has no formula.
struct Unsupported {
  std::string reason;
};

enum class Sort : uint8_t { Bool, Integer, Real };

struct TermNode;

class Term {
public:
  enum class Kind : uint8_t {
    Number,
    /// With the sign of `number`. It can be chosen and compared, but not computed with.
    Infinity,
    /// An unknown called `name`, or with operands an unknown function of indices.
    Symbol,
    /// `name` of real operands, such as "exp".
    Function,
    /// `number`, plus each operand times its coefficient.
    Sum,
    Product,
    /// Of integers, rounded down. This and Inverse give 0 for a divisor of 0.
    Quotient,
    Inverse,
    Floor,
    /// The operand, brought into `range` by a multiple of its width.
    Wrap,
    /// A condition, and the terms for true and for false.
    Choice,
    /// The Reduction `number` over a body, which each counter and its count follow.
    Fold,
    /// `number` is 1 or 0.
    Truth,
    Not,
    And,
    IsZero,
    IsAtMostZero,
  };

  Term() : Term(0) {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Term(Integer number) : Term(Rational(static_cast<int64_t>(number))) {}
  Term(const Rational& number);
  explicit Term(const TermNode& node) : node_(&node) {}

  const TermNode* operator->() const { return node_; }
  const TermNode* node() const { return node_; }
  Term operator[](size_t operand) const;

  bool is(Kind kind) const;
  bool isTrue() const;
  bool isFalse() const;
  std::optional<int64_t> toInteger() const;
  bool contains(Term part) const;

  /// Whether they are the same formula. equal() gives the formula that they have the same value.
  friend bool operator==(const Term&, const Term&) = default;

private:
  const TermNode* node_;
};

using Terms = llvm::SmallVector<Term, 4>;

/// Both ends are included.
struct Range {
  std::optional<Rational> low, high;

  bool holds(const Range& other) const;
  friend bool operator==(const Range&, const Range&) = default;
};

/// A bit for each symbol. Symbols may share one.
using SymbolSet = std::bitset<512>;

struct TermNode {
  Term::Kind kind;
  Sort sort;
  Terms operands;
  Rational number;
  std::vector<Rational> coefficients;
  std::string name;
  /// It holds the value, whatever those of the symbols are.
  Range range;

  /// Rises in the order of creation.
  unsigned id = 0;
  /// How deeply Folds nest in it.
  unsigned foldDepth = 0;
  SymbolSet symbols;
  bool mayBeInfinite = false;
  /// It has a Symbol with an index that is not a number.
  bool hasOpenRead = false;
};

inline Term Term::operator[](size_t operand) const { return node_->operands[operand]; }
inline bool Term::is(Kind kind) const { return node_->kind == kind; }

/// How many terms this thread has built, new or not, as a measure of its work.
uint64_t termsMade();
/// Once so many more are built, building one throws Unsupported.
void allowTerms(uint64_t count);

Term symbol(std::string name, Sort sort, Range range = {}, Terms index = {});
Term function(std::string name, Terms operands, Range range = {}, Sort sort = Sort::Real);
/// A written number, which may be infinite.
Term real(double number);
/// A number of its own for each string.
Term text(std::string_view string);
/// The string that a number stands for, or null.
const std::string* textOf(Term number);

Term operator+(Term a, Term b);
Term operator-(Term a);
Term operator-(Term a, Term b);
Term operator*(Term a, Term b);
Term sumOf(std::span<const Term> terms);
Term productOf(std::span<const Term> terms);
Term inverse(Term a);
Term quotient(Term a, Term b);
/// It has the sign of `b`.
inline Term remainder(Term a, Term b) { return a - b * quotient(a, b); }
inline Term quotientUp(Term a, Term b) { return -quotient(-a, b); }
Term floor(Term a);
Term wrap(Term a, const Range& range);
Term choice(Term condition, Term ifTrue, Term ifFalse);
Term min(Term a, Term b);
Term max(Term a, Term b);
Term abs(Term a);
Term truncate(Term a);
Term exp(Term a);
Term log(Term a);
Term sqrt(Term a);
inline Term rootOfTwoOverPi() { return sqrt(2 * inverse(function("pi", {}, {3, 4}))); }

Term truth(bool holds);
Term operator!(Term a);
Term operator&&(Term a, Term b);
Term operator||(Term a, Term b);
Term allOf(std::span<const Term> conditions);
inline Term implies(Term a, Term b) { return !a || b; }
Term equal(Term a, Term b);
Term equalLists(std::span<const Term> a, std::span<const Term> b);
/// As a template it wins over llvm::equal, which would compare the formulas and not their values.
template <std::convertible_to<std::span<const Term>> A, std::convertible_to<std::span<const Term>> B>
Term equal(A&& a, B&& b) {
  return equalLists(std::forward<A>(a), std::forward<B>(b));
}
Term operator<=(Term a, Term b);
inline Term operator>=(Term a, Term b) { return b <= a; }
inline Term operator<(Term a, Term b) { return !(b <= a); }
inline Term operator>(Term a, Term b) { return b < a; }
Term isIn(Term a, const Range& range);
/// Whether each coordinate is at least 0 and below its size.
Term isWithin(std::span<const Term> index, std::span<const Term> sizes);
/// 1 or 0.
inline Term indicator(Term condition) { return choice(condition, 1, 0); }

enum class Reduction : uint8_t { Sum, Product, Max, FirstMax, LastMax };

/// Reduces `body` over every index below `counts`. FirstMax and LastMax take one count, and give an index.
Term fold(Reduction reduction, std::span<const Term> counts, FunctionRef<Term(const Terms&)> body);
/// A counter that no Fold within `body` has.
Term counterFor(Term body, size_t position);
/// A Fold with a body that is written in `counters`. Small counts are written out.
Term foldOver(Reduction reduction, Term body, std::span<const Term> counters, std::span<const Term> counts);

/// A coefficient, and a Product, another term that is no Sum, or 1.
struct Monomial {
  Rational coefficient;
  Term term;

  Terms factors() const;
};
llvm::SmallVector<Monomial, 4> monomialsOf(Term polynomial);

/// `term` with other operands, in normal form again.
Term withOperands(Term term, const Terms& operands);
/// It does not enter a Fold that has `from` as a counter.
Term replaced(Term term, Term from, Term to);

} // namespace graft::symbolic

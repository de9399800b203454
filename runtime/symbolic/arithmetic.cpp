// Terms that are numbers. Sums and products are kept multiplied out.
#include "runtime/symbolic/intern.h"

#include <llvm/ADT/STLExtras.h>

#include <array>
#include <cmath>

namespace graft::symbolic {
namespace {

using Kind = Term::Kind;
using Monomials = llvm::SmallVector<Monomial, 4>;

constexpr size_t mostMonomials = 4096;

void requireFinite(Term a) {
  if (a->mayBeInfinite) throw Unsupported{"it computes with an infinity"};
}

void addScaled(std::optional<Rational>& total, const Rational& scale, const std::optional<Rational>& bound) {
  total = total && bound ? std::optional(*total + scale * *bound) : std::nullopt;
}

Term polynomial(Monomials parts) {
  llvm::sort(parts, [](const Monomial& a, const Monomial& b) { return isEarlier(a.term, b.term); });
  TermNode sum{.kind = Kind::Sum, .sort = Sort::Integer, .range = {0, 0}};
  for (size_t at = 0; at < parts.size(); ++at) {
    const auto& [coefficient, term] = parts[at];
    if (at + 1 < parts.size() && parts[at + 1].term == term) {
      parts[at + 1].coefficient = parts[at + 1].coefficient + coefficient;
      continue;
    }
    if (coefficient == 0) continue;
    if (!coefficient.isInteger() || term->sort == Sort::Real) sum.sort = Sort::Real;
    addScaled(sum.range.low, coefficient, coefficient > 0 ? term->range.low : term->range.high);
    addScaled(sum.range.high, coefficient, coefficient > 0 ? term->range.high : term->range.low);
    if (term.is(Kind::Number)) {
      sum.number = coefficient;
    } else {
      sum.operands.push_back(term);
      sum.coefficients.push_back(coefficient);
    }
  }
  if (sum.operands.empty()) return sum.number;
  if (sum.operands.size() == 1 && sum.number == 0 && sum.coefficients[0] == 1) return sum.operands[0];
  return intern(std::move(sum));
}

/// Of factors that are neither numbers, sums nor products.
Term monomial(Terms factors) {
  if (factors.size() <= 1) return factors.empty() ? 1 : factors[0];
  llvm::sort(factors, isEarlier);
  Range range;
  if (llvm::all_of(factors, isNonNegative)) range.low = 0;
  const Sort sort = widestSort(factors);
  return intern({.kind = Kind::Product, .sort = sort, .operands = std::move(factors), .range = range});
}

bool isMultipleOf(const Rational& a, const Rational& b) { return (a / b).isInteger(); }
Rational widthOf(const Range& range) { return *range.high - *range.low + 1; }

/// A term that differs from `a` by a multiple of `width`.
Term unwrapped(Term a, const Rational& width) {
  if (a.is(Kind::Wrap)) return isMultipleOf(widthOf(a->range), width) ? unwrapped(a[0], width) : a;
  if (!a.is(Kind::Sum) && !a.is(Kind::Product)) return a;
  Terms operands;
  for (const Term operand : a->operands)
    operands.push_back(unwrapped(operand, width));
  return withOperands(a, operands);
}

Term plainQuotient(Term a, Term b) {
  Range range;
  if (isNonNegative(a) && isNonNegative(b)) range = {0, a->range.high};
  return intern({.kind = Kind::Quotient, .sort = Sort::Integer, .operands = {a, b}, .range = range});
}

/// `(6 * x + y) // 3` is `2 * x + y // 3`.
Term quotientByNumber(Term a, const Rational& divisor) {
  if (divisor < 0) return quotientByNumber(-a, -divisor);
  Monomials whole, rest;
  for (const Monomial& part : monomialsOf(a)) {
    if (isMultipleOf(part.coefficient, divisor))
      whole.push_back({part.coefficient / divisor, part.term});
    else
      rest.push_back(part);
  }
  const Term left = polynomial(rest);
  const auto& [low, high] = left->range;
  const bool isKnown = low && high && (*low / divisor).floor() == (*high / divisor).floor();
  return polynomial(whole) + (isKnown ? (*low / divisor).floor() : plainQuotient(left, divisor));
}

} // namespace

Terms Monomial::factors() const {
  return term.is(Kind::Product) ? term->operands : term.is(Kind::Number) ? Terms{} : Terms{term};
}

Monomials monomialsOf(Term polynomial) {
  requireFinite(polynomial);
  if (!polynomial.is(Kind::Sum) && !polynomial.is(Kind::Number)) return {{1, polynomial}};
  Monomials parts;
  for (const auto& [coefficient, operand] : llvm::zip(polynomial->coefficients, polynomial->operands))
    parts.push_back({coefficient, operand});
  if (polynomial->number != 0) parts.push_back({polynomial->number, 1});
  return parts;
}

Term sumOf(std::span<const Term> terms) {
  Monomials parts;
  for (const Term term : terms)
    llvm::append_range(parts, monomialsOf(term));
  return polynomial(std::move(parts));
}

Term operator+(Term a, Term b) { return a == 0 ? b : b == 0 ? a : sumOf(std::array{a, b}); }
Term operator-(Term a, Term b) { return a + -b; }

Term operator-(Term a) {
  if (a.is(Kind::Infinity)) return real(a->number > 0 ? -HUGE_VAL : HUGE_VAL);
  return a->mayBeInfinite ? choice(a[0], -a[1], -a[2]) : a * -1;
}

Term operator*(Term a, Term b) {
  if (a == 1 || b == 1) return a == 1 ? b : a;
  const Monomials left = monomialsOf(a), right = monomialsOf(b);
  if (left.size() * right.size() > mostMonomials) throw Unsupported{"its formulas grow too large"};
  Monomials parts;
  for (const Monomial& first : left) {
    for (const Monomial& second : right) {
      Terms factors = first.factors();
      factors.append(second.factors());
      parts.push_back({first.coefficient * second.coefficient, monomial(std::move(factors))});
    }
  }
  return polynomial(std::move(parts));
}

Term productOf(std::span<const Term> terms) {
  Term product = 1;
  for (const Term term : terms)
    product = product * term;
  return product;
}

// `x * inverse(x)` stays, since it is not 1 at 0.
Term inverse(Term a) {
  const Monomials parts = monomialsOf(a);
  if (parts.empty()) return 0;
  if (a.is(Kind::Inverse)) return a[0];
  if (parts.size() > 1 || (parts[0].term == a && parts[0].factors().size() == 1))
    return intern({.kind = Kind::Inverse, .sort = Sort::Real, .operands = {a}});
  Term result = 1 / parts[0].coefficient;
  for (const Term factor : parts[0].factors())
    result = result * inverse(factor);
  return result;
}

Term quotient(Term a, Term b) {
  if (a == 0 || b == 0) return 0;
  if (widestSort(std::array{a, b}) == Sort::Real) return floor(a * inverse(b));
  return b.is(Kind::Number) ? quotientByNumber(a, b->number) : plainQuotient(a, b);
}

Term floor(Term a) {
  requireFinite(a);
  if (a->sort == Sort::Integer) return a;
  if (a.is(Kind::Number)) return a->number.floor();
  return intern({.kind = Kind::Floor, .sort = Sort::Integer, .operands = {a}});
}

Term wrap(Term a, const Range& range) {
  if (range.holds(a->range)) return a;
  const Rational width = widthOf(range);
  a = unwrapped(floor(a), width);
  if (range.holds(a->range)) return a;
  if (a.is(Kind::Number)) return a->number - width * ((a->number - *range.low) / width).floor();
  return intern({.kind = Kind::Wrap, .sort = Sort::Integer, .operands = {a}, .range = range});
}

Term choice(Term condition, Term ifTrue, Term ifFalse) {
  if (condition.isTrue() || ifTrue == ifFalse) return ifTrue;
  if (condition.isFalse()) return ifFalse;
  if (ifTrue->sort == Sort::Bool) return (condition && ifTrue) || (!condition && ifFalse);
  if (condition.is(Kind::Not)) return choice(condition[0], ifFalse, ifTrue);
  if (ifTrue.is(Kind::Choice) && ifTrue[0] == condition) return choice(condition, ifTrue[1], ifFalse);
  if (ifFalse.is(Kind::Choice) && ifFalse[0] == condition) return choice(condition, ifTrue, ifFalse[2]);
  // As where a size is broadcast against 1: `1 if n == 1 else n`.
  if (condition.is(Kind::IsZero) && !ifTrue->mayBeInfinite && !ifFalse->mayBeInfinite &&
      condition == equal(ifTrue, ifFalse))
    return ifFalse;
  const Range &a = ifTrue->range, &b = ifFalse->range;
  Range range;
  if (a.low && b.low) range.low = std::min(*a.low, *b.low);
  if (a.high && b.high) range.high = std::max(*a.high, *b.high);
  return intern({.kind = Kind::Choice,
                 .sort = widestSort(std::array{ifTrue, ifFalse}),
                 .operands = {condition, ifTrue, ifFalse},
                 .range = range});
}

Term min(Term a, Term b) { return isEarlier(b, a) ? min(b, a) : choice(a <= b, a, b); }
Term max(Term a, Term b) { return isEarlier(b, a) ? max(b, a) : choice(a <= b, b, a); }
Term abs(Term a) { return choice(a >= 0, a, -a); }
Term truncate(Term a) { return choice(a >= 0, floor(a), -floor(-a)); }

Term exp(Term a) { return a == 0 ? 1 : function("exp", {a}, {.low = 0}); }
Term sqrt(Term a) { return a == 0 || a == 1 ? a : function("sqrt", {a}, {.low = 0}); }

// The laws that it uses hold wherever the logarithm is defined.
Term log(Term a) {
  if (a == 1) return 0;
  if (a.is(Kind::Inverse)) return -log(a[0]);
  Terms factors = a.is(Kind::Product) ? a->operands : Terms{a};
  auto* power = llvm::find_if(factors, [](Term it) { return it.is(Kind::Function) && it->name == "exp"; });
  if (power == factors.end()) return function("log", {a});
  const Term exponent = (*power)[0];
  factors.erase(power);
  return exponent + log(productOf(factors));
}

} // namespace graft::symbolic

// Adding, multiplying and dividing dims.
#include "runtime/shape/dim/expression.h"

#include <numeric>

namespace graft {
namespace shape {
namespace {

using Terms = llvm::SmallVector<Term, 8>;
using Factors = llvm::SmallVector<const Atom*, 8>;

Dim scaleSum(const Sum& sum, int64_t factor) {
  Terms terms(sum.terms.begin(), sum.terms.end());
  for (Term& term : terms)
    if (__builtin_mul_overflow(term.coefficient, factor, &term.coefficient)) return Dim::unknown();
  return sum.pool->sum(std::move(terms), 0);
}

Dim scale(Dim dim, int64_t factor) {
  if (factor == 1) return dim;
  int64_t offset = 0;
  if (__builtin_mul_overflow(dim.offset(), factor, &offset)) return Dim::unknown();
  if (dim.isStatic() || factor == 0) return offset;
  return remembered(poolOf(dim).multiples, {dim.sum(), factor},
                    [&] { return scaleSum(*dim.sum(), factor); }) +
         offset;
}

/// The product of the two sums, their offsets apart.
Dim multiplySums(const Sum& a, const Sum& b) {
  if (a.terms.size() * b.terms.size() > maxExpressionSize) return Dim::unknown();
  Terms terms;
  for (const Term& x : a.terms) {
    for (const Term& y : b.terms) {
      Factors factors;
      std::ranges::merge(x.factors(), y.factors(), std::back_inserter(factors), {}, &Atom::id, &Atom::id);
      Term& term = terms.emplace_back(Term{0, a.pool->monomial(factors)});
      if (__builtin_mul_overflow(x.coefficient, y.coefficient, &term.coefficient)) return Dim::unknown();
    }
  }
  return a.pool->sum(std::move(terms), 0);
}

/// Nothing unless `divisor` goes into `term`.
std::optional<Dim> divideTerm(DimPool& pool, const Term& term, const Term& divisor) {
  if (term.coefficient % divisor.coefficient != 0) return std::nullopt;
  Factors rest;
  std::ranges::set_difference(term.factors(), divisor.factors(), std::back_inserter(rest), {}, &Atom::id,
                              &Atom::id);
  if (rest.size() + divisor.factors().size() != term.factors().size()) return std::nullopt;
  const int64_t coefficient = term.coefficient / divisor.coefficient;
  return rest.empty() ? Dim(coefficient) : pool.dimOf(Term{coefficient, pool.monomial(rest)});
}

/// Long division by a symbolic divisor. Nothing if it leaves a remainder.
std::optional<Dim> divideExactly(Dim dividend, Dim divisor) {
  Dim quotient = 0;
  for (size_t step = 0; step < maxExpressionSize && !termsOf(dividend).empty(); ++step) {
    const std::optional<Dim> part = divideTerm(poolOf(divisor), termsOf(dividend)[0], termsOf(divisor)[0]);
    if (!part) return std::nullopt;
    quotient = quotient + *part;
    dividend = dividend - *part * divisor;
  }
  return dividend == 0 ? std::optional(quotient) : std::nullopt;
}

Dim divideBySymbolic(Dim a, Dim b) {
  if (const std::optional<Dim> exact = divideExactly(a, b)) return *exact;
  // A common factor cancels: were it 0, so would the divisor be.
  for (const Atom* atom : termsOf(b)[0].factors()) {
    const Dim factor = poolOf(b).dimOf(*atom);
    const std::optional<Dim> top = divideExactly(a, factor), bottom = divideExactly(b, factor);
    if (top && bottom) return floorDiv(*top, *bottom);
  }
  const bool areSizes = isNonNegative(a) && isNonNegative(b);
  if (areSizes && proveLess(a, b) == Truth::True) return 0;
  return poolOf(b).operation(Atom::Kind::FloorDiv, {{a, b}},
                             areSizes ? Interval{0, a.upperBound()} : Interval{});
}

/// Where a simpler form of `dividend // divisor` exists. No coefficient is a multiple of the divisor.
std::optional<Dim> rewriteQuotient(Dim dividend, int64_t divisor) {
  DimPool& pool = poolOf(dividend);
  const auto terms = termsOf(dividend);
  if (terms[0].coefficient < 0) return -floorDiv(divisor - 1 - dividend, divisor);

  int64_t common = divisor;
  for (const Term& term : terms)
    common = std::gcd(common, term.coefficient);
  if (common > 1) return floorDiv(floorDiv(dividend, common), divisor / common);

  for (const Term& term : terms) {
    const Atom* inner = term.coefficient == 1 ? term.loneFactor() : nullptr;
    if (!inner || inner->kind != Atom::Kind::FloorDiv || !inner->operands[1].isStatic()) continue;
    const Dim rest = dividend - pool.dimOf(term);
    return floorDiv(inner->operands[0] + rest * inner->operands[1], inner->operands[1] * divisor);
  }

  const Atom* choice = atomOf(dividend);
  if (!choice || (choice->kind != Atom::Kind::Min && choice->kind != Atom::Kind::Max)) return std::nullopt;
  std::optional<Dim> result;
  for (const Dim operand : choice->operands) {
    const Dim part = floorDiv(operand + dividend.offset(), divisor);
    result = !result ? part : choice->kind == Atom::Kind::Min ? minOf(*result, part) : maxOf(*result, part);
  }
  return result;
}

Dim divideByPositive(Dim dividend, int64_t divisor) {
  const int64_t wholeOffset = floorQuotient(dividend.offset(), divisor);
  if (dividend.isStatic()) return wholeOffset;
  Terms wholeTerms, otherTerms;
  for (const Term& term : termsOf(dividend)) {
    if (term.coefficient % divisor == 0)
      wholeTerms.push_back({term.coefficient / divisor, term.monomial});
    else
      otherTerms.push_back(term);
  }
  DimPool& pool = poolOf(dividend);
  const Dim whole = pool.sum(std::move(wholeTerms), wholeOffset);
  if (otherTerms.empty()) return whole;

  const int64_t remainder = dividend.offset() % divisor;
  const Dim rest = pool.sum(std::move(otherTerms), remainder < 0 ? remainder + divisor : remainder);
  if (const std::optional<Dim> simpler = rewriteQuotient(rest, divisor)) return whole + *simpler;
  Interval range = rangeOf(rest);
  if (range.low != lowest) range.low = floorQuotient(range.low, divisor);
  if (range.high != highest) range.high = floorQuotient(range.high, divisor);
  return whole + pool.operation(Atom::Kind::FloorDiv, {{rest, divisor}}, range);
}

} // namespace

Dim sumOf(Dims dims) {
  Terms terms;
  int64_t offset = 0;
  DimPool* pool = nullptr;
  for (const Dim dim : dims) {
    if (dim.isUnknown() || __builtin_add_overflow(offset, dim.offset(), &offset)) return Dim::unknown();
    if (dim.isStatic()) continue;
    pool = &poolOf(dim);
    terms.append(termsOf(dim).begin(), termsOf(dim).end());
  }
  return pool ? pool->sum(std::move(terms), offset) : offset;
}

Dim truncDiv(Dim a, Dim b) {
  if (!isNonNegative(b)) return isNonNegative(-b) ? -truncDiv(a, -b) : Dim::unknown();
  if (isNonNegative(a)) return floorDiv(a, b);
  if (isNonNegative(-a)) return ceilDiv(a, b);
  return maxOf(floorDiv(a, b), minOf(ceilDiv(a, b), 0));
}

} // namespace shape

using namespace shape;

Dim operator+(Dim a, Dim b) {
  int64_t offset = 0;
  if (a.isUnknown() || b.isUnknown() || __builtin_add_overflow(a.offset(), b.offset(), &offset))
    return Dim::unknown();
  if (a.isStatic() || b.isStatic()) return {a.isStatic() ? b.sum() : a.sum(), offset};
  Terms terms(termsOf(a).begin(), termsOf(a).end());
  terms.append(termsOf(b).begin(), termsOf(b).end());
  return poolOf(a).sum(std::move(terms), offset);
}

Dim operator-(Dim a) { return a * -1; }
Dim operator-(Dim a, Dim b) { return a + -b; }

Dim operator*(Dim a, Dim b) {
  if (a.isUnknown() || b.isUnknown()) return Dim::unknown();
  if (b.isStatic()) return scale(a, b.value());
  if (a.isStatic()) return scale(b, a.value());
  const Dim product =
      remembered(poolOf(a).products, {a.sum(), b.sum()}, [&] { return multiplySums(*a.sum(), *b.sum()); });
  if (a.offset() == 0 && b.offset() == 0) return product;
  return product + scale(a, b.offset()) + scale({b.sum(), 0}, a.offset());
}

Dim productOf(Dims dims) {
  Dim numbers = 1, symbols = 1;
  for (const Dim dim : dims) {
    if (dim == 0) return 0;
    Dim& product = dim.isStatic() ? numbers : symbols;
    product = product == 1 ? dim : product * dim;
  }
  return symbols * numbers;
}

Dim floorDiv(Dim a, Dim b) {
  if (a.isUnknown() || b.isUnknown() || b == 0) return Dim::unknown();
  if (!b.isStatic()) return divideBySymbolic(a, b);
  return b.value() < 0 ? floorDiv(-a, -b) : divideByPositive(a, b.value());
}

Dim ceilDiv(Dim a, Dim b) {
  if (!a.isStatic() && b.isStatic() && b.value() > 0) return floorDiv(a + (b - 1), b);
  return -floorDiv(-a, b);
}

Dim floorMod(Dim a, Dim b) {
  if (a.isUnknown() || b.isUnknown()) return Dim::unknown();
  if (b.isStatic()) return a - floorDiv(a, b) * b;
  if (divideExactly(a, b)) return 0;
  if (isNonNegative(a) && proveLess(a, b) == Truth::True) return a;
  return poolOf(b).operation(Atom::Kind::Mod, {{a, b}},
                             isNonNegative(b) ? Interval{0, b.upperBound()} : Interval{});
}

} // namespace graft

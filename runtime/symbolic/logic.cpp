// Terms that are true or false.
#include "runtime/symbolic/intern.h"

#include <llvm/ADT/STLExtras.h>

#include <array>

namespace graft::symbolic {
namespace {

using Kind = Term::Kind;

Term condition(Kind kind, Terms operands) {
  return intern({.kind = kind, .sort = Sort::Bool, .operands = std::move(operands)});
}

bool leadsWithMinus(Term a) { return a.is(Kind::Sum) && a->coefficients[0] < 0; }

/// Whether comparing `a` with `other` is simpler in each of its branches.
bool comparesByBranch(Term a, Term other) {
  return a.is(Kind::Choice) &&
         (a->mayBeInfinite || (other.is(Kind::Number) && a[1].is(Kind::Number) && a[2].is(Kind::Number)));
}

/// A product is 0 if a factor is, and one of sizes is 1 if each factor is.
std::optional<Term> zeroByFactors(Term difference) {
  const auto parts = monomialsOf(difference);
  if (parts.size() > 2 || !parts[0].term.is(Kind::Product)) return std::nullopt;
  const bool isOne = parts.size() == 2 && parts[1].term == 1 &&
                     parts[1].coefficient == -parts[0].coefficient && parts[0].term->sort == Sort::Integer &&
                     isNonNegative(parts[0].term);
  if (parts.size() == 2 && !isOne) return std::nullopt;
  Terms each;
  for (const Term factor : parts[0].factors())
    each.push_back(isOne ? equal(factor, 1) : !equal(factor, 0));
  return isOne ? allOf(each) : !allOf(each);
}

} // namespace

Term truth(bool holds) {
  thread_local const Term no = condition(Kind::Truth, {}),
                          yes = intern({.kind = Kind::Truth, .sort = Sort::Bool, .number = 1});
  return holds ? yes : no;
}

Term operator!(Term a) {
  if (a.is(Kind::Truth)) return truth(a.isFalse());
  return a.is(Kind::Not) ? a[0] : condition(Kind::Not, {a});
}

Term allOf(std::span<const Term> conditions) {
  Terms parts;
  for (const Term part : conditions) {
    if (part.isFalse()) return part;
    if (part.is(Kind::And))
      parts.append(part->operands);
    else if (!part.isTrue())
      parts.push_back(part);
  }
  llvm::sort(parts, isEarlier);
  parts.erase(llvm::unique(parts), parts.end());
  for (const Term part : parts)
    if (part.is(Kind::Not) && llvm::binary_search(parts, part[0], isEarlier)) return truth(false);
  return parts.empty() ? truth(true) : parts.size() == 1 ? parts[0] : condition(Kind::And, std::move(parts));
}

Term operator&&(Term a, Term b) { return allOf(std::array{a, b}); }
Term operator||(Term a, Term b) { return !(!a && !b); }

Term equal(Term a, Term b) {
  if (a == b) return truth(true);
  if (a->sort == Sort::Bool) return choice(a, b, !b);
  if (comparesByBranch(a, b)) return choice(a[0], equal(a[1], b), equal(a[2], b));
  if (comparesByBranch(b, a)) return equal(b, a);
  if (a.is(Kind::Infinity) || b.is(Kind::Infinity)) return truth(false);
  Term difference = a - b;
  if (!difference->range.holds({0, 0})) return truth(false);
  if (leadsWithMinus(difference)) difference = -difference;
  const std::optional<Term> byFactors = zeroByFactors(difference);
  return byFactors ? *byFactors : condition(Kind::IsZero, {difference});
}

Term equalLists(std::span<const Term> a, std::span<const Term> b) {
  if (a.size() != b.size()) return truth(false);
  Terms each;
  for (const auto& [left, right] : llvm::zip(a, b))
    each.push_back(equal(left, right));
  return allOf(each);
}

Term operator<=(Term a, Term b) {
  if (a == b) return truth(true);
  if (comparesByBranch(a, b)) return choice(a[0], a[1] <= b, a[2] <= b);
  if (comparesByBranch(b, a)) return choice(b[0], a <= b[1], a <= b[2]);
  if (a.is(Kind::Infinity)) return truth(a->number < 0);
  if (b.is(Kind::Infinity)) return truth(b->number > 0);
  const Term difference = a - b;
  const auto& [low, high] = difference->range;
  if (high && *high <= 0) return truth(true);
  if (low && *low > 0) return truth(false);
  // So that `n <= 0` and `n >= 1` are seen to be opposites.
  if (difference->sort == Sort::Integer && leadsWithMinus(difference)) return !(1 - difference <= 0);
  return low == 0 ? equal(difference, 0) : condition(Kind::IsAtMostZero, {difference});
}

Term isIn(Term a, const Range& range) {
  return (range.low ? a >= *range.low : truth(true)) && (range.high ? a <= *range.high : truth(true));
}

Term isWithin(std::span<const Term> index, std::span<const Term> sizes) {
  Terms each;
  for (const auto& [coordinate, size] : llvm::zip_equal(index, sizes))
    each.append({coordinate >= 0, coordinate < size});
  return allOf(each);
}

} // namespace graft::symbolic

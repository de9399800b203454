#include "compiler/check/prove/lemmas.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check::prove {
namespace {

using Kind = Term::Kind;

/// Longer products have too many shorter ones.
constexpr size_t mostFactors = 5;

Terms aboutProduct(Term product) {
  const Terms& factors = product->operands;
  Terms lemmas;
  for (size_t at = 0; at < factors.size() && factors.size() <= mostFactors; ++at) {
    Terms others = factors;
    others.erase(others.begin() + at);
    const Term rest = productOf(others);
    lemmas.push_back(implies(equal(factors[at], 1), equal(product, rest)));
    if (product->sort == Sort::Integer)
      lemmas.push_back(implies(factors[at] >= 2 && rest >= 0, product >= 2 * rest));
    lemmas.push_back(implies(factors[at] >= 0 && rest >= 0, product >= 0));
  }
  return lemmas;
}

Terms aboutQuotient(Term q) {
  const Term a = q[0], b = q[1], rest = a - b * q;
  return {implies(b > 0, 0 <= rest && rest < b), implies(b < 0, b < rest && rest <= 0),
          implies(equal(b, 0), equal(q, 0)), implies(b > 0 && a < 0, a <= q && q < 0),
          implies(b > 0 && a >= 0, 0 <= q && q <= a && equal(a < b, equal(q, 0)))};
}

Terms aboutInverse(Term inverse) {
  const Term x = inverse[0];
  return {equal(x > 0, inverse > 0), equal(x < 0, inverse < 0), equal(x, 0) || equal(x * inverse, 1)};
}

Terms aboutFunction(Term y) {
  if (y->name == "sqrt") return {implies(y[0] >= 0, equal(y * y, y[0]))};
  if (y->name == "sigmoid") return {equal(y * (1 + exp(-y[0])), 1)};
  return {};
}

} // namespace

Terms lemmasAbout(Term term) {
  switch (term->kind) {
  case Kind::Product: return aboutProduct(term);
  case Kind::Quotient: return term[1].is(Kind::Number) ? Terms{} : aboutQuotient(term);
  case Kind::Inverse: return aboutInverse(term);
  case Kind::Function: return aboutFunction(term);
  default: return {};
  }
}

} // namespace graft::check::prove

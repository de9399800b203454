// Terms as Z3's formulas.
#pragma once

#include "compiler/check/prove/symbolic.h"
#include "compiler/check/prove/z3_library.h"

namespace graft::check::prove {

/// A Fold, a Function, an Inverse and a Quotient by an unknown become unknown functions, of which Z3 is told
/// only what is true. So whatever it excludes cannot be, but a solution need not be a real one.
class Encoding {
public:
  /// With `isLinear`, so does a Product. That keeps questions decidable, and most need no more.
  Encoding(Z3_context context, bool isLinear) : context_(context), isLinear_(isLinear) {}

  Z3_ast of(Term term);
  /// The conditions, and the lemmas about their parts.
  std::vector<Z3_ast> withLemmas(std::span<const Term> conditions);

private:
  struct Facts {
    std::vector<Z3_ast> formulas;
    /// Terms that those mention.
    Terms lemmas;
  };

  Z3_ast encode(Term term);
  Z3_ast as(Sort sort, Term term);
  Z3_ast number(Sort sort, const Rational& number);
  Z3_ast unknown(const std::string& name, Sort sort, Sort operandSort, std::span<const Term> operands);
  Z3_ast sum(Term term);
  Z3_ast wrapped(Term term);
  Z3_sort sortOf(Sort sort);
  Facts factsAbout(Term term);

  const Z3& z3_ = *z3Library();
  Z3_context context_;
  bool isLinear_;
  llvm::DenseMap<const TermNode*, Z3_ast> formulas_;
  llvm::DenseMap<const TermNode*, Facts> facts_;
};

} // namespace graft::check::prove

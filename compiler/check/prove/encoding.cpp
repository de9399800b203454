#include "compiler/check/prove/encoding.h"

#include "compiler/check/prove/lemmas.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace graft::check::prove {

using Kind = Term::Kind;

Z3_ast Encoding::of(Term term) {
  if (Z3_ast known = formulas_.lookup(term.node())) return known;
  Z3_ast formula = encode(term);
  return formulas_[term.node()] = formula;
}

Z3_sort Encoding::sortOf(Sort sort) {
  return (sort == Sort::Bool      ? z3_.mk_bool_sort
          : sort == Sort::Integer ? z3_.mk_int_sort
                                  : z3_.mk_real_sort)(context_);
}

Z3_ast Encoding::as(Sort sort, Term term) {
  if (term->sort == sort) return of(term);
  return (sort == Sort::Real ? z3_.mk_int2real : z3_.mk_real2int)(context_, of(term));
}

Z3_ast Encoding::number(Sort sort, const Rational& number) {
  return z3_.mk_numeral(context_, number.str().c_str(), sortOf(sort));
}

Z3_ast Encoding::unknown(const std::string& name, Sort sort, Sort operandSort,
                         std::span<const Term> operands) {
  std::vector<Z3_ast> arguments;
  for (const Term operand : operands)
    arguments.push_back(as(operandSort, operand));
  const std::vector<Z3_sort> domain(operands.size(), sortOf(operandSort));
  Z3_func_decl function = z3_.mk_func_decl(context_, z3_.mk_string_symbol(context_, name.c_str()),
                                           domain.size(), domain.data(), sortOf(sort));
  return z3_.mk_app(context_, function, arguments.size(), arguments.data());
}

Z3_ast Encoding::sum(Term term) {
  std::vector<Z3_ast> parts{number(term->sort, term->number)};
  for (const auto& [coefficient, operand] : llvm::zip(term->coefficients, term->operands)) {
    const Z3_ast factors[] = {number(term->sort, coefficient), as(term->sort, operand)};
    parts.push_back(coefficient == 1 ? factors[1] : z3_.mk_mul(context_, 2, factors));
  }
  return z3_.mk_add(context_, parts.size(), parts.data());
}

Z3_ast Encoding::wrapped(Term term) {
  const Rational &low = *term->range.low, &high = *term->range.high;
  const Z3_ast parts[] = {z3_.mk_mod(context_, of(term[0] - low), of(high - low + 1)), of(low)};
  return z3_.mk_add(context_, 2, parts);
}

Z3_ast Encoding::encode(Term term) {
  const Sort sort = term->sort;
  std::vector<Z3_ast> operands;
  if (term.is(Kind::Product) || term.is(Kind::And))
    for (const Term operand : term->operands)
      operands.push_back(as(sort, operand));
  switch (term->kind) {
  case Kind::Number: return number(sort, term->number);
  case Kind::Infinity:
  case Kind::Fold: return unknown(concat('#', term->id), sort, sort, {});
  case Kind::Symbol: return unknown(term->name, sort, Sort::Integer, term->operands);
  case Kind::Function: return unknown(term->name, sort, Sort::Real, term->operands);
  case Kind::Sum: return sum(term);
  case Kind::Product:
    return isLinear_ ? unknown("#product", sort, sort, term->operands)
                     : z3_.mk_mul(context_, operands.size(), operands.data());
  case Kind::Quotient:
    return term[1].is(Kind::Number) ? z3_.mk_div(context_, of(term[0]), of(term[1]))
                                    : unknown("#quotient", sort, sort, term->operands);
  case Kind::Inverse: return unknown("#inverse", sort, sort, term->operands);
  case Kind::Floor: return as(Sort::Integer, term[0]);
  case Kind::Wrap: return wrapped(term);
  case Kind::Choice: return z3_.mk_ite(context_, of(term[0]), as(sort, term[1]), as(sort, term[2]));
  case Kind::Truth: return (term.isTrue() ? z3_.mk_true : z3_.mk_false)(context_);
  case Kind::Not: return z3_.mk_not(context_, of(term[0]));
  case Kind::And: return z3_.mk_and(context_, operands.size(), operands.data());
  case Kind::IsZero: return z3_.mk_eq(context_, of(term[0]), number(term[0]->sort, 0));
  case Kind::IsAtMostZero: return z3_.mk_le(context_, of(term[0]), number(term[0]->sort, 0));
  }
  return nullptr;
}

// What the normal form of terms already knows, such as a range, cannot be said as a term.
Encoding::Facts Encoding::factsAbout(Term term) {
  Facts facts{.lemmas = term.is(Kind::Product) && !isLinear_ ? Terms{} : lemmasAbout(term)};
  const auto add = [&](Z3_ast formula) { facts.formulas.push_back(formula); };
  const Sort sort = term->sort;
  if (llvm::is_contained({Kind::Symbol, Kind::Function, Kind::Product, Kind::Quotient}, term->kind)) {
    if (term->range.low) add(z3_.mk_le(context_, number(sort, *term->range.low), of(term)));
    if (term->range.high) add(z3_.mk_le(context_, of(term), number(sort, *term->range.high)));
  }
  const auto isZero = [&] { return z3_.mk_eq(context_, of(term), number(sort, 0)); };
  if (term.is(Kind::Product) && isLinear_) add(z3_.mk_eq(context_, isZero(), of(equal(term, 0))));
  if (term.is(Kind::Function) && term->name == "exp") add(z3_.mk_not(context_, isZero()));
  for (const Term lemma : facts.lemmas)
    add(of(lemma));
  return facts;
}

std::vector<Z3_ast> Encoding::withLemmas(std::span<const Term> conditions) {
  std::vector<Z3_ast> formulas;
  llvm::SetVector<const TermNode*> parts;
  for (const Term condition : conditions) {
    formulas.push_back(of(condition));
    parts.insert(condition.node());
  }
  for (size_t next = 0; next < parts.size(); ++next) {
    const Term part(*parts[next]);
    if (part.is(Kind::Fold)) continue;
    if (!facts_.contains(part.node())) facts_[part.node()] = factsAbout(part);
    const Facts& facts = facts_[part.node()];
    llvm::append_range(formulas, facts.formulas);
    for (const Terms* mentioned : {&part->operands, &facts.lemmas})
      for (const Term each : *mentioned)
        parts.insert(each.node());
  }
  return formulas;
}

} // namespace graft::check::prove

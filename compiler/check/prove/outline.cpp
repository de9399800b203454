#include "compiler/check/prove/outline.h"

#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check::prove {

using Kind = Term::Kind;

unsigned Outliner::labelOf(Term term) {
  const auto [known, isNew] = labels_.try_emplace(term.node());
  if (!isNew) return known->second;
  const auto show = [](const std::optional<Rational>& number) { return number ? number->str() : ""; };
  const std::string text =
      concat(static_cast<int>(term->kind), ' ', static_cast<int>(term->sort), ' ', term->operands.size(), ' ',
             term.is(Kind::Symbol) ? "" : term->name, ' ', term->number.str(), ' ', show(term->range.low),
             ' ', show(term->range.high), ' ', join(term->coefficients, " ", show));
  return known->second = labelsByText_.try_emplace(text, labelsByText_.size()).first->second;
}

unsigned Outliner::add(Term term) {
  if (const auto known = positions_.find(term.node()); known != positions_.end()) return known->second;
  llvm::SmallVector<unsigned, 8> entry{labelOf(term)};
  // The solver does not look into a Fold.
  if (!term.is(Kind::Fold))
    for (const Term operand : term->operands)
      entry.push_back(add(operand));
  if (term.is(Kind::Symbol)) {
    entry.push_back(llvm::find(names_, term->name) - names_.begin());
    if (entry.back() == names_.size()) names_.push_back(term->name);
  }
  const unsigned position = outline_.size();
  llvm::append_range(outline_, entry);
  return positions_[term.node()] = position;
}

Outline Outliner::outlineOf(std::span<const Term> conditions) {
  positions_.clear();
  names_.clear();
  Outline roots;
  for (const Term condition : conditions)
    roots.push_back(add(condition));
  llvm::append_range(outline_, roots);
  outline_.push_back(roots.size());
  return std::exchange(outline_, {});
}

} // namespace graft::check::prove

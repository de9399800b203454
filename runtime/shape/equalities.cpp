#include "runtime/shape/equalities.h"

namespace graft::shape {

void Equalities::add(const Graph& graph, Dim a, Dim b) {
  const Dim difference = apply(graph, a) - apply(graph, b);
  // Of the symbols that the equation can be solved for, a fresh one goes first, and then the newest.
  const Atom* chosen = nullptr;
  Dim solution;
  const auto priority = [](const Atom* atom) { return std::pair(!atom->isResolved, atom->id); };
  for (const Term& term : termsOf(difference)) {
    const Atom* symbol = std::abs(term.coefficient) == 1 ? term.loneFactor() : nullptr;
    if (!symbol || symbol->kind != Atom::Kind::Symbol || (chosen && priority(symbol) < priority(chosen)))
      continue;
    const Dim rest = poolOf(difference).dimOf(*symbol) - difference * term.coefficient;
    if (mentions(rest, *symbol) || !isNonNegative(rest) || (symbol->isResolved && !rest.isResolved()))
      continue;
    chosen = symbol;
    solution = rest;
  }
  if (chosen) bindings_[{&graph, chosen}] = solution;
}

Dim Equalities::apply(const Graph& graph, Dim dim) const {
  int stepsLeft = maxExpressionSize;
  const Dim applied = dim.isStatic() || bindings_.empty() ? dim : apply(graph, dim, stepsLeft);
  return applied.isUnknown() || applied.upperBound() < 0 ? dim : applied;
}

Dim Equalities::apply(const Graph& graph, Dim dim, int& stepsLeft) const {
  return substitute(dim, [&](const Atom& atom) -> std::optional<Dim> {
    for (const Graph* scope = &graph; scope; scope = scope->parent())
      if (const auto found = bindings_.find({scope, &atom}); found != bindings_.end())
        return stepsLeft-- > 0 ? apply(graph, found->second, stepsLeft) : Dim::unknown();
    return std::nullopt;
  });
}

} // namespace graft::shape

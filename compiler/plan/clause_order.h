// The order in which a rule's `match` clauses are tried, and how each is reached from those before it.
#pragma once

#include "compiler/sema/program.h"

namespace graft::plan {

struct Visit {
  const sema::MatchClause* clause;
  /// For siblings: an earlier visit has bound the value whose users they are, so no root need be found.
  bool knowsAnchor = false;
  /// Variables that earlier visits bind, and how many uses away from them the clause's root lies. No seeds
  /// for the first visit, whose root is given. For a clause that starts at a value, the one that names it.
  std::vector<sema::VariableId> seeds;
  unsigned nearest = 0, farthest = 0;
};

/// The clause at whose root a rule is tried: the last one, though a clause that starts at a value gives
/// way to one with an operator, and siblings wait for the clauses that they must agree with.
const sema::MatchClause& firstClauseOf(const sema::Rule& rule);

std::vector<Visit> orderClauses(const sema::Rule& rule);

} // namespace graft::plan

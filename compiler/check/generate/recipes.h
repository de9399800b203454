// How to make a valid node of each operator. A recipe settles the parameters that must fit each other, and
// tries for the wanted shape; whatever it leaves is filled in from the schema.
#pragma once

#include "compiler/check/generate/site.h"

namespace graft::check {

/// Settles every parameter of the node.
void cook(Site& site);

using Recipe = void (*)(Site&);

/// Null if the operator has none.
Recipe recipeFor(Op op);

// Each is null for an operator of another family.
/// Operators that move elements, and sequences.
Recipe layoutRecipe(Op op);
/// Operators that pick or pad by positions.
Recipe indexingRecipe(Op op);
/// Products, convolutions, pools, normalizations, recurrences and attention.
Recipe networkRecipe(Op op);
/// Operators with subgraphs.
Recipe controlFlowRecipe(Op op);

/// For an operand that has the shape of the node's result, which has at least `minRank` axes.
Constraint likeResult(const Site& site, int64_t minRank = 0, int64_t maxRank = 5);

} // namespace graft::check

// Rewrites the parts of a graph whose tensors have too many axes.
//
// No rule can, one node at a time: the result that it replaces would keep its rank. So each node is rebuilt
// on fewer axes between Reshapes, and the next one reads past the Reshape that restores the rank, which then
// dies.
//
//   Reshape [1,2,4,2,4,3], Transpose (0,1,3,2,4,5)    becomes    Reshape [2,4,2,12], Transpose (0,2,1,3)
#pragma once

#include "graft/model.h"
#include "graft/pass_context.h"

namespace graft::standard {

/// Returns the number of nodes rebuilt. What cannot be brought down to `maxRank` stays.
size_t lowerRank(Model& model, size_t maxRank, PassContext& context);

} // namespace graft::standard

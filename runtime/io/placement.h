// A node's placement is its device configurations: the pipeline stage that runs it, and how its operands are
// sharded.
#pragma once

#include "graft/model.h"

namespace graft::io {

bool haveSamePlacement(const Node& a, const Node& b);

/// Attaches an extension that keeps passes from losing or mixing placements:
///
/// - A node with a sharding spec, and each tensor that the spec names, is not replaced, fused or folded.
/// - A value that passes between nodes of different placements is not fused away, and such nodes are not
/// merged.
/// - New nodes get the placement of the node whose result they replace.
void protectPlacement(Model& model);

} // namespace graft::io

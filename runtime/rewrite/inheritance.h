// What the nodes that a rewrite builds take over from those that it matched: names, doc strings and metadata.
// Quantizers and profilers find layers by them.
#pragma once

#include "graft/ir.h"

namespace graft::rewrite {

/// `successor` took the place of `predecessor`, or of one of its results.
struct Succession {
  Node *predecessor, *successor;
};

/// Call it once the rewrite is made. `built` is in the graph's order.
///
/// A new node takes the name of the erased node whose work it mainly does, and the other new nodes are named
/// after the main one. So when Gemm `dense` is taken apart, the MatMul is `dense` and the Add `dense__Add`.
/// Each gets the metadata of all matched nodes; where two have one key, its own predecessor's value counts.
void inherit(std::span<Node* const> built, std::span<Node* const> matched,
             std::span<const Succession> successions);

} // namespace graft::rewrite

#pragma once

#include "graft/shapes.h"

namespace graft::target {

/// A hash of what a lowering commonly asks of a node: its operator and attributes, the facts of its operands
/// and results, and the numbers of small constants. With `withProducers`, the same of the nodes that make its
/// operands. It holds addresses, so it is only for comparing within one run.
uint64_t signatureOf(const Node& node, Shapes& shapes, bool withProducers);

} // namespace graft::target

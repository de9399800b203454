#pragma once

#include "graft/shapes.h"

namespace graft::ops {

/// The multiply-adds in a node's sums of products: matrix products, convolutions, attention and recurrences.
/// Any other known operator has none, and subgraphs do not count. Dim::unknown() if the operator or one of
/// the sizes is not known.
Dim multiplyAddsOf(const Node& node, FunctionRef<const Facts&(const Value&)> factsOf);

} // namespace graft::ops

// Small questions about values that several passes ask.
#pragma once

#include "graft/ir.h"

namespace graft {

/// Each value that `graph` itself defines, once: inputs, initializers, then the outputs of its nodes.
void forEachValue(const Graph& graph, FunctionRef<void(Value&)> visit);

/// The type that declares exactly this tensor.
Type typeOf(const Tensor& tensor);

} // namespace graft

// The operators that can work in another layout.
#pragma once

#include "optimizer/accelerator/layout/relayout.h"

namespace graft::llm {

/// If the node has a twin that computes its results in the inner layout, the number of its leading inputs
/// that change their layout with them. Otherwise 0.
size_t movableOperands(const Node& node, const Relayout& relayout, Shapes& shapes);

/// That twin's outputs, given the data operands in the inner layout. None if the opset has no form for it.
Values moveInward(const Node& node, const Relayout& relayout, Values data, const Emitter& emit,
                  Shapes& shapes);

} // namespace graft::llm

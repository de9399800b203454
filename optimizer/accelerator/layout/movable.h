// The operators that can work in another layout.
#pragma once

#include "optimizer/accelerator/layout/relayout.h"

namespace graft::llm {

/// The leading inputs of `node`, those that change their layout with its results.
std::span<Value* const> dataOperands(const Node& node);

/// Whether the node has a twin that computes its results in the inner layout.
bool canMoveInward(const Node& node, const Relayout& relayout, Shapes& shapes);

/// That twin's outputs, given the data operands in the inner layout. None if the opset has no form for it.
Values moveInward(const Node& node, const Relayout& relayout, Values data, const Emitter& emit);

} // namespace graft::llm

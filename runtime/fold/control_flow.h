#pragma once

#include "runtime/fold/fold.h"

namespace graft::fold {

/// Runs a Loop or Scan whose body takes nothing but constants from outside and can be folded node by node.
/// Nothing if it cannot, or if it takes too many steps.
std::optional<Tensors> runLoop(const Node& node, std::span<const Tensor> inputs, const Settings& settings,
                               uint64_t byteLimit);

/// The branch that an If takes. Null if the condition or the branch is malformed.
Graph* takenBranch(const Node& node, const Tensor& condition);

} // namespace graft::fold

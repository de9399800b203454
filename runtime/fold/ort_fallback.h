// Folding by ONNX Runtime, for operators that have no kernel here.
#pragma once

#include "runtime/fold/fold.h"

namespace graft::fold {

/// False for the forms of operators where ONNX Runtime is known to compute something other than ONNX says.
bool ortFollowsSpecification(const Node& node);

/// Nothing if ONNX Runtime is missing or fails, or if a result is not a tensor.
std::optional<Tensors> runInOrt(const Node& node, std::span<const Tensor> inputs, uint64_t byteLimit);

} // namespace graft::fold

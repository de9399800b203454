// Results that are computed only when they are read, so that a model's folded weights are never all in
// memory.
#pragma once

#include "runtime/fold/evaluation.h"

namespace graft::fold {

/// Smaller results are computed at once.
inline constexpr uint64_t leastDeferredBytes = uint64_t{64} << 10;

/// False for a small result, and where reading it would recurse too deep or recompute its operands too often.
bool isWorthDeferring(std::span<const Tensor> operands, uint64_t resultBytes);

/// The application has one output, and is known to succeed.
std::shared_ptr<const DeferredBytes> defer(const Application& application, uint64_t resultBytes);

} // namespace graft::fold

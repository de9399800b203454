#pragma once

#include "graft/function_ref.h"

#include <cstdint>

namespace graft::fold {

/// Covers [0, count) with calls of `work(begin, end)`: on all cores if it pays, and otherwise with one call
/// on this thread. `cost` is roughly the number of elements that one index stands for. No thread outlives the
/// call.
void parallelFor(int64_t count, int64_t cost, FunctionRef<void(int64_t, int64_t)> work);

} // namespace graft::fold

// Constants that were computed from the old lengths, and how to compute them from the new.
#pragma once

#include "graft/tensor.h"
#include "optimizer/accelerator/resize/lengths.h"

namespace graft::llm::resize {

struct Table {
  Tensor tensor;
  /// If it counts along an axis: the first number, and one more than the last.
  std::optional<std::pair<Dim, Dim>> counts;
  bool isCausalMask = false;
};

/// `tensor`, whose axes have these sizes, at the new lengths. Along the axes that vary, each of its parts
/// must be all one number; count by ones, from 0 or from the first token's position; be those positions times
/// a frequency; or be a causal mask, with or without a window. Nothing otherwise, since then its other
/// entries cannot be known.
std::optional<Table> resizeTable(const Tensor& tensor, Dims sizes, const Symbols& symbols);

} // namespace graft::llm::resize

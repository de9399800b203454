#pragma once

#include "runtime/ir/tensor_memo.h"

#include <llvm/ADT/DenseMap.h>

namespace graft::passes {

/// Numbers tensors densely, so that only equal ones share a number. A large tensor is read as far as needed
/// to tell it from the others: not at all if its type and dims are new, then a sample, and in full only if
/// that is not new either. A large tensor that has yet to be computed is not computed, and counts as
/// different.
class TensorNumbers {
public:
  uint32_t numberOf(const Tensor& tensor);

private:
  /// How much of a tensor its key covers.
  enum Level : uint8_t { Outline, Sample, Contents };
  /// In place of a number: several tensors have this key, and are found at the next level.
  static constexpr uint32_t ambiguous = UINT32_MAX;

  static uint64_t keyOf(const Tensor& tensor, unsigned level, uint64_t coarserKey);
  uint32_t search(const Tensor& tensor);
  uint32_t add(const Tensor& tensor);

  std::vector<Tensor> tensors_;
  TensorMemo<uint32_t> memo_;
  llvm::DenseMap<uint64_t, uint32_t> numbers_;
};

} // namespace graft::passes

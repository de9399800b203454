// Products of tensors in one notation: Einsum's, where axes with the same label run together.
#pragma once

#include "graft/shapes.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

namespace graft::llm {

using Label = int;
using Labels = llvm::SmallVector<Label, 5>;

struct Labelled {
  /// Gemm's bias is not among them.
  llvm::SmallVector<Labels, 2> operands;
  /// A label that it lacks is summed over.
  Labels result;
};

/// The labels of `rank` axes that broadcast from the last: ..., -2, -1.
Labels trailingLabels(size_t rank);

/// For MatMul, MatMulInteger, Gemm and Einsum, if the ranks of the operands are known.
std::optional<Labelled> labelContraction(const Node& node, Shapes& shapes);

} // namespace graft::llm

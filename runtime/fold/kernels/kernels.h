// The kernels, a family a file. Each function gives null for an operator that is not of its family.
#pragma once

#include "runtime/fold/call.h"

namespace graft::fold {

Kernel shapeKernel(Op op);
Kernel movementKernel(Op op);
Kernel indexingKernel(Op op);
Kernel generatorKernel(Op op);
Kernel unaryKernel(Op op);
Kernel binaryKernel(Op op);
Kernel castKernel(Op op);
Kernel reductionKernel(Op op);
Kernel matrixKernel(Op op);

/// The axes from `first` to `second` that a Shape node with these attributes reads.
std::pair<int64_t, int64_t> shapeRange(int64_t start, int64_t end, int64_t rank);

/// What a Slice takes along one axis.
struct AxisSlice {
  int64_t begin, step, count;
};

/// For each axis of a Slice's data. Nothing if the operands are not valid.
std::optional<llvm::SmallVector<AxisSlice, 6>> slicesOf(Call& call);
/// The length of each piece of a Split along `axis`.
std::optional<Ints> splitSizesOf(Call& call, int64_t axis);
std::optional<Ints> permutationOf(Call& call);

} // namespace graft::fold

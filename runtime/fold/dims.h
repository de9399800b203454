// Arithmetic on static shapes.
#pragma once

#include "graft/tensor.h"
#include "runtime/support/axis.h"

#include <llvm/ADT/SmallVector.h>

namespace graft::fold {

using StaticDims = Tensor::Dims;
using Ints = llvm::SmallVector<int64_t, 6>;

/// No tensor that is folded has more elements, even with its zero dims left out. So strides, offsets and
/// sizes in bytes are far from overflowing.
inline constexpr int64_t maxElementCount = int64_t{1} << 48;

/// Whether no dim is negative and those that are not zero stay within maxElementCount.
bool areReasonable(StaticDims dims);

inline Ints toInts(StaticDims dims) { return Ints(dims.begin(), dims.end()); }
inline bool areEqual(StaticDims a, StaticDims b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end());
}
inline int64_t ceilDiv(int64_t count, int64_t divisor) {
  return count / divisor + (count % divisor != 0 ? 1 : 0);
}

/// The dims must be reasonable.
int64_t product(StaticDims dims);
Ints stridesOf(StaticDims dims);

/// 0, 1, … count - 1.
Ints firstAxes(size_t count);

/// Widens `dims` to what it and `other` broadcast to. False if they do not.
bool broadcastWith(Ints& dims, StaticDims other);
bool broadcastsTo(StaticDims from, StaticDims to);

/// A shape as three dims: all before an axis, the axis, and all after it.
struct AroundAxis {
  AroundAxis(StaticDims dims, size_t axis)
      : outer(product(dims.first(axis))), size(dims[axis]), inner(product(dims.subspan(axis + 1))) {}

  int64_t outer, size, inner;
};

/// Steps `position` to the next element of `dims` in row-major order.
inline void nextPosition(std::span<int64_t> position, StaticDims dims) {
  for (size_t axis = position.size(); axis-- > 0;) {
    if (++position[axis] < dims[axis]) return;
    position[axis] = 0;
  }
}

} // namespace graft::fold

#include "runtime/fold/dims.h"

#include <numeric>

namespace graft::fold {

bool areReasonable(StaticDims dims) {
  int64_t count = 1;
  for (int64_t dim : dims) {
    if (dim < 0 || (dim != 0 && __builtin_mul_overflow(count, dim, &count))) return false;
  }
  return count <= maxElementCount;
}

int64_t product(StaticDims dims) {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1}, std::multiplies());
}

Ints stridesOf(StaticDims dims) {
  Ints strides(dims.size(), 1);
  for (size_t axis = dims.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * dims[axis];
  return strides;
}

Ints firstAxes(size_t count) {
  Ints axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

bool broadcastWith(Ints& dims, StaticDims other) {
  if (dims.size() < other.size()) dims.insert(dims.begin(), other.size() - dims.size(), 1);
  int64_t* dim = dims.end() - other.size();
  for (int64_t size : other) {
    if (*dim == 1) *dim = size;
    if (size != 1 && size != *dim) return false;
    ++dim;
  }
  return true;
}

bool broadcastsTo(StaticDims from, StaticDims to) {
  Ints both = toInts(to);
  return broadcastWith(both, from) && areEqual(both, to);
}

} // namespace graft::fold

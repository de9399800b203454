// What shape functions share: lists of dims, and the contents of small tensors.
#pragma once

#include "runtime/shape/inference.h"

namespace graft::shape {

using Index = std::span<const int64_t>;

/// The elements of a tensor of this shape. Empty unless the shape is static and small.
DimVector generate(Dims shape, FunctionRef<Dim(Index)> elementAt);
/// The element at `index`, to which the tensor is broadcast, or Dim::unknown().
Dim elementAt(const Facts& tensor, Index index);
/// `element`, unless `type` cannot hold it. Sizes are taken not to overflow types of 32 bits and more.
Dim fitted(Dim element, ElementType type);

inline DimVector copyOf(Dims dims) { return {dims.begin(), dims.end()}; }
inline DimVector unknownDims(size_t rank) { return DimVector(rank, Dim::unknown()); }
DimVector concatenated(std::initializer_list<Dims> parts);
/// `shape` without some axes, or with 1 in their places.
DimVector reduced(Dims shape, FunctionRef<bool(int64_t axis)> isReduced, bool keepsDims);

/// Only float and double are computed here; rounding to narrower types is left to folding.
Dim roundedTo(ElementType type, double real);
inline Dim elementOf(Truth truth) {
  return truth == Truth::Unknown ? Dim::unknown() : Dim(truth == Truth::True);
}

/// Sets an output each of whose elements is one of the first input's; `locate` turns its index into that
/// one's.
void setMoved(Inference& call, size_t position, Dims shape, FunctionRef<void(Ints&)> locate);
/// Changes the dims along the attribute `axes`, which are all by default.
void setAlongAxes(Inference& call, FunctionRef<DimVector(Dims)> resize);

} // namespace graft::shape

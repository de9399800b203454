// Which indices a pair of bounds takes.
#pragma once

#include "runtime/shape/node_facts.h"
#include "runtime/support/axis.h"

namespace graft::shape {

/// The indices that a Slice takes along one axis.
struct SliceRange {
  Dim first = Dim::unknown(), count = Dim::unknown();
};
SliceRange sliceRange(const NodeFacts& slice, Dim size, Dim start, Dim end, int64_t step);

/// Whether a Slice's bound stands for the end of any axis. To ONNX Runtime the largest int32 does too,
/// whatever the size and the direction.
bool isFarEnd(Dim bound);

/// Those of its input's dims that a Shape gives, from `start` to `end`. For a Size, all.
template <class Size>
std::span<const Size> dimsRead(const ParameterReader& node, std::span<const Size> dims) {
  const int64_t rank = std::ssize(dims);
  const auto clamped = [&](int64_t axis) { return fromFront(axis, rank).value_or(axis < 0 ? 0 : rank); };
  const int64_t start = clamped(node.integer("start"));
  return dims.subspan(start, std::max<int64_t>(clamped(node.integer("end", rank)) - start, 0));
}

} // namespace graft::shape

// A part of a tensor, and where that part lies before its elements were moved.
#pragma once

#include "graft/shapes.h"

#include <llvm/ADT/SmallVector.h>

#include <compare>

namespace graft::llm {

/// The indices i of one axis with begin <= i % period < end. If the period is the whole axis, that is a
/// slice; a shorter one picks heads from an axis that also holds the batch, or Q, K and V.
struct Cut {
  int64_t axis = 0, period = 1, begin = 0, end = 1;

  int64_t width() const { return end - begin; }
  bool takesAll() const { return width() == period; }
  bool isSliceOf(Dims shape) const { return shape[axis] == period; }
  Cut on(int64_t otherAxis) const { return {otherAxis, period, begin, end}; }
  /// The size that it leaves of its axis.
  Dim sizeIn(Dims shape) const { return floorDiv(shape[axis], period) * width(); }

  friend auto operator<=>(const Cut&, const Cut&) = default;
};

/// On different axes, outermost first.
using Cuts = llvm::SmallVector<Cut, 2>;

/// The cuts of the first input that give `cut` of the result, for a node that only changes
/// the layout. Nothing if the part is no box there.
std::optional<Cuts> cutsBefore(const Node& node, const Cut& cut, Shapes& shapes);

/// A size in the runs in which no computed entry of a Reshape's target is 0. Such an entry copies another
/// size, which hides from inference that two sizes are the same.
Dim ordinarySize(Dim size);

} // namespace graft::llm

// A part of a tensor, and where that part lies before its elements were moved.
#pragma once

#include "graft/shapes.h"

#include <llvm/ADT/SmallVector.h>

namespace graft::llm {

/// The indices i of one axis with begin <= i % period < end. If the period is the whole axis, that is a
/// slice; a shorter one picks heads from an axis that also holds the batch, or Q, K and V.
///
/// Where the period is no number, `begin` and `end` are read as Slice reads them: from the back if negative.
struct Cut {
  static constexpr int64_t toEnd = INT64_MAX;

  int64_t axis = 0;
  Dim period = 1;
  int64_t begin = 0, end = 1;

  /// What a Slice with these bounds takes of an axis of this size.
  static Cut slice(int64_t axis, Dim size, int64_t begin, int64_t end);

  /// Whether it may take nothing even though no input of the model is empty.
  bool mayBeEmpty() const;
  /// Whether it is the first or the last index of a period that is no number, and so has the width 1.
  bool isEnd() const;
  Dim width() const;
  bool takesAll() const { return width() == period; }
  bool isSliceOf(Dims shape) const;
  Cut on(int64_t otherAxis) const { return {otherAxis, period, begin, end}; }
  /// The size that it leaves of its axis.
  Dim sizeIn(Dims shape) const {
    return isSliceOf(shape) ? width() : floorDiv(shape[axis], period) * width();
  }

  friend bool operator==(const Cut&, const Cut&) = default;
  friend bool operator<(const Cut& a, const Cut& b);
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

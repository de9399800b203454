// Other ways to write the operands of Reshape, Expand and Slice, which give the same result for every size.
#pragma once

#include "runtime/shape/solver.h"

namespace graft::shape {

/// Targets that could stand as input 1 of a Reshape or an Expand, the most explicit first. Their entries are
/// all known. None for other nodes.
llvm::SmallVector<DimVector, 2> equivalentTargets(const Node& node, Solver& solver);
/// Gives the node one of its equivalentTargets().
void setTarget(Node& node, Value& target);

struct SliceBounds {
  DimVector starts, ends;
};

/// A Slice's bounds, with numbers for as many as can be. Nothing if its axes or steps are not known.
std::optional<SliceBounds> simplestBounds(const Node& slice, Solver& solver);

/// The constant that has these facts, whose elements are all numbers.
Tensor tensorOf(const Facts& facts);
/// The facts of an int64 tensor of rank 1.
const Facts& listOf(FactStore& store, Dims elements);
inline bool areStatic(Dims dims) { return std::ranges::all_of(dims, &Dim::isStatic); }

} // namespace graft::shape

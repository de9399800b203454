// Other ways to write the operands of Reshape, Expand and Slice, which give the same result for every size.
#pragma once

#include "runtime/shape/solver.h"

namespace graft::shape {

class OperandForms {
public:
  using Targets = llvm::SmallVector<DimVector, 2>;
  struct Bounds {
    DimVector starts, ends;
  };

  /// For the nodes of `graph`. Sizes at which the graph fails, wherever in it, need not be served.
  OperandForms(const Graph& graph, Solver& solver);

  /// Targets that could stand as input 1 of a Reshape or an Expand, best first. Their entries are all known.
  /// None for other nodes.
  Targets targets(const Node& node) const;
  /// A Slice's bounds, with numbers for as many as can be. Nothing if its axes or steps are not known.
  std::optional<Bounds> bounds(const Node& slice) const;

private:
  Solver& solver_;
  uint64_t positiveSymbols_ = 0;
  /// By the facts of the data, of a Reshape's target, and of the result, since layers repeat.
  mutable llvm::DenseMap<std::tuple<const Facts*, const Facts*, const Facts*>, Targets> targets_;
};

/// Gives the node one of its OperandForms::targets().
void setTarget(Node& node, Value& target);

/// The constant that has these facts, whose elements are all numbers.
Tensor tensorOf(const Facts& facts);
/// The facts of an int64 tensor of rank 1.
const Facts& listOf(FactStore& store, Dims elements);
inline bool areStatic(Dims dims) {
  return std::ranges::all_of(dims, [](Dim dim) { return dim.isStatic(); });
}

} // namespace graft::shape

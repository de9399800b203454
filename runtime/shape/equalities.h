// What nodes demand, applied to a whole graph. This is for reports alone: a rewrite that knew it could use a
// node's own demand to remove that node.
#pragma once

#include "runtime/shape/fact_store.h"

namespace graft::shape {

class Equalities {
public:
  /// Holds in `graph` and in the graphs nested in it, which must come after.
  void add(const Graph& graph, Dim a, Dim b);
  /// `dim` without the symbols that equal something simpler in `graph`.
  Dim apply(const Graph& graph, Dim dim) const;

private:
  Dim apply(const Graph& graph, Dim dim, int& stepsLeft) const;

  llvm::DenseMap<std::pair<const Graph*, const Atom*>, Dim> bindings_;
};

} // namespace graft::shape

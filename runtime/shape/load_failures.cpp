#include "runtime/shape/load_failures.h"

#include "graft/shapes.h"

#include <algorithm>

namespace graft::shape {

static bool isDivisor(const Use& use) {
  return use.user() && (use.user()->is(Op::Div) || use.user()->is(Op::Mod)) && use.index() == 1;
}

bool holdsIntegerZero(const Tensor& tensor) {
  const auto elements = tensor.toInts();
  return elements && std::find(elements->begin(), elements->end(), 0) != elements->end();
}

bool LoadFailures::wouldExpose(const Value& value, const Tensor& contents) {
  // Shapes, axes and bounds are what a runtime's shape inference reads.
  const bool mayDecideShapes =
      contents.rank() <= 1 && contents.elementCount() <= 2 * int64_t{maxInferredRank};
  bool divides = false;
  for (const Use& use : value.uses()) {
    divides = divides || isDivisor(use);
    if (mayDecideShapes && use.graph().parent() && alwaysFails(use.graph())) return true;
  }
  return divides && holdsIntegerZero(contents);
}

bool LoadFailures::alwaysFails(const Graph& subgraph) {
  const auto [entry, isNew] = alwaysFails_.try_emplace(&subgraph, false);
  if (isNew) {
    Shapes& shapes = Shapes::of(subgraph.model());
    for (const Node& node : subgraph.nodes())
      entry->second = entry->second || (!node.hasSubgraphs() && shapes.infer(node).isContradiction());
  }
  return entry->second;
}

} // namespace graft::shape

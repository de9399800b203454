// Moves slices towards the inputs, so that what they would discard is not computed.
//
//   y = MatMul(x, w)                 last = Slice(x, -1:)
//   z = Slice(y, -1:)        ->      z = MatMul(last, w)
#pragma once

#include "optimizer/accelerator/heads/slicer.h"

namespace graft::take {

/// A slice moves through a node only if nothing else needs the node's results, so nothing is computed twice.
class Hoister {
public:
  Hoister(Graph& graph, PassContext& context);

  /// Keeps only the indices `begin` to `end` along `axis` of the graph's output at `position`. False, with
  /// the output as it was, if this opset has no way to.
  bool sliceOutput(size_t position, int64_t axis, int64_t begin, int64_t end);
  /// Moves those slices as far as they go. The nodes that they pass are left behind, dead.
  void hoist();

private:
  bool isOnlySliced(const Value& value) const;
  void hoistThrough(Node& node);
  void hoistIntoSubgraphs(Node& node, Value& result);

  Graph& graph_;
  PassContext& context_;
  llm::Slicer slicer_;
  /// The nodes whose results are computed in parts by now. At most their shapes are still read.
  llvm::DenseSet<const Node*> passed_;
};

} // namespace graft::take

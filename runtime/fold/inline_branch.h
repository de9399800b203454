#pragma once

#include "graft/model.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringSet.h>

namespace graft::fold {

/// Puts a branch in the place of its If. One object serves one run of a pass.
class BranchInliner {
public:
  /// The branch's nodes follow where the If was, so a walk that has the If in hand visits them next. False,
  /// with nothing changed, if the enclosing graph cannot hold the branch's initializers.
  bool inlineBranch(Node& node, Graph& branch);

private:
  void moveNodes(Graph& branch, Graph& graph, Node* position);

  /// ONNX Runtime refuses two nodes of one name in a graph.
  llvm::DenseMap<const Graph*, llvm::StringSet<>> nodeNames_;
};

} // namespace graft::fold

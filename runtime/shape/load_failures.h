#pragma once

#include "graft/model.h"

#include <llvm/ADT/DenseMap.h>

namespace graft::shape {

bool holdsIntegerZero(const Tensor& tensor);

/// Whether the subgraph is proven to run whatever numbers it is given, and to draw no random ones.
bool cannotFail(const Graph& subgraph);

/// A node that always fails is harmless in a branch that never runs. But once its operands are constant, a
/// runtime sees the failure while it loads the model, and refuses all of it. One object serves one sweep.
class LoadFailures {
public:
  /// Whether that could happen if `value` were replaced by its `contents`.
  bool wouldExpose(const Value& value, const Tensor& contents);

private:
  bool alwaysFails(const Graph& subgraph);

  llvm::DenseMap<const Graph*, bool> alwaysFails_;
};

} // namespace graft::shape

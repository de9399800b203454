// Decides what the inliner will do, before it changes anything.
#pragma once

#include "graft/passes.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringMap.h>

namespace graft::passes {

struct InlinePlan {
  /// The functions whose calls are replaced.
  llvm::DenseSet<const Function*> inlined;
  /// The functions that the filter keeps, each callee first. Calls in their bodies are replaced too.
  std::vector<Function*> hosts;
  /// The functions that the filter keeps, hosts or not.
  std::vector<Function*> kept;
  /// For each domain, the one version under which all of these bodies mean what they did.
  llvm::StringMap<int64_t> versions;
};

/// With `bestEffort`, the plan leaves out a function whose opsets conflict. A cycle and a result that would
/// be too large or nested too deep are always errors.
Result<InlinePlan> planInlining(const Model& model, const InlineOptions& options);

} // namespace graft::passes

// The hand-written structural passes. docs/passes.md lists them with their options.
#pragma once

#include "graft/pass_registry.h"

namespace graft {

/// Registers them all, none for a stage.
Status registerStructuralPasses(PassRegistry& registry);

struct InlineOptions {
  /// Which functions to inline. Without it, all.
  std::function<bool(const Function&)> filter;
  /// Leaves the calls that cannot be inlined, where otherwise they are an error.
  bool bestEffort = false;
  /// Hears why calls were left.
  std::function<void(const Diagnostic&)> onCallsLeft;
  /// The most nodes, replaced calls included, that the graphs with calls may grow to. Unless it is raised,
  /// they also stay within 200,000 nodes or 1,000 times the model, whichever is more.
  uint64_t maxNodes = 2'000'000;
};

struct InlinedFunction {
  /// As OperatorName::str() gives it.
  std::string name;
  /// Calls in the bodies of other inlined functions count once for each copy.
  size_t calls = 0;
};

/// Replaces calls by the bodies of their functions, and removes those functions once nothing calls them. A
/// cycle of calls, a conflict of opsets and a result over the limit are refused before anything is changed.
Result<std::vector<InlinedFunction>> inlineFunctions(Model& model, const InlineOptions& options = {});

} // namespace graft

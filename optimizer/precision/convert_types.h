// Brings a model's tensors to other element types. docs/types.md describes it for users.
#pragma once

#include "graft/pass_registry.h"
#include "graft/verify.h"

namespace graft::precision {

struct Options {
  /// Their names: at most one float type, and int32.
  std::vector<std::string> types;
  /// Operators, nodes and results that are not to be narrowed.
  std::vector<std::string> keepFloat;
  bool retypeIo = false;
  /// Real inputs, whose activations decide what fits: a path for loadFeeds(), or else the feeds themselves.
  std::string inputs;
  std::vector<Feed> feeds;

  bool isAsked() const { return !types.empty() || !keepFloat.empty() || retypeIo; }
};

/// Fails on options that make no sense. If the model's target rejects some of the result, that is lowered,
/// simplified by `simplify` and converted in turn.
Result<PassPtr> createPass(Options options, PassPtr simplify = nullptr);

PassRegistration registration();

} // namespace graft::precision

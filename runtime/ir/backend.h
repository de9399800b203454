#pragma once

#include "runtime/ir/passive_extension.h"

namespace graft {

/// Attached to a model while passes run for a target. A pass asks it before it builds nodes.
class Backend : public PassiveExtension {
public:
  /// Whether any node can be illegal.
  virtual bool isRestrictive() const = 0;
  /// Why the drafts `built` may not take the place of `removed`, or "" if they may. `author` names the rule
  /// set or the pass.
  virtual std::string objectionTo(std::string_view author, std::span<Node* const> built,
                                  std::span<Node* const> removed) = 0;
};

} // namespace graft

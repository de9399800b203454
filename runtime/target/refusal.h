#pragma once

#include "runtime/target/enforcement.h"

namespace graft::target {

/// Nodes that are illegal for one reason.
struct Group {
  Violation violation;
  std::string cause;
  std::vector<Node*> nodes;
};

/// In the order of their first nodes.
std::vector<Group> groupIllegalNodes(const Model& model, Judge& judge);

/// An error that lists the illegal nodes by cause, with what would help. Nothing if there are none.
/// Unless it `listsAll`, it names a few nodes for each cause.
std::optional<Diagnostic> describeIllegalNodes(Model& model, Enforcement& enforcement,
                                               const Settings& settings, bool listsAll);

} // namespace graft::target

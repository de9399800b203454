// The passes that bring a model to a target, and keep it there.
#pragma once

#include "graft/pass_registry.h"
#include "runtime/target/enforcement.h"

namespace graft::standard {

/// Has a set of the default pipeline, or one that takes its place, keep to the default target even when it
/// runs on its own. Other sets stay as they are.
void holdToDefaultTarget(const RuleSet& set);
/// The names of those sets.
const std::vector<std::string>& standardSetNames();

/// Runs `pass` while the model is held to the goal.
PassPtr within(std::shared_ptr<const target::Goal> goal, PassPtr pass);

/// Moves the model to the nearest opset that `target` takes, with the passes of `registry`.
PassPtr moveToOpset(const target::Target& target, const PassRegistry& registry);

/// Lowers the illegal nodes. It does nothing except within().
PassPtr lowerPass();
/// Lowers, and runs `simplify` on the result, for as long as there is something to lower.
PassPtr legalize(PassPtr simplify);
/// Fails if an illegal node is left, or if `isPartial` warns.
PassPtr checkTargetPass(bool isPartial);

} // namespace graft::standard

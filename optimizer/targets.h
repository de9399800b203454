// The passes that bring a model to a target, and keep it there.
#pragma once

#include "graft/pass_registry.h"
#include "runtime/target/enforcement.h"

namespace graft::standard {

/// The sets of the default pipeline, held to the default target.
const std::vector<RuleSetPtr>& standardSets();

/// Has a set of the default pipeline, `half-attention`, or one that takes the place of either, keep to the
/// default target even when it runs on its own. Other sets stay as they are.
void holdToDefaultTarget(const RuleSet& set);
/// The names of those sets.
const std::vector<std::string>& standardSetNames();

/// Runs `pass` while the model is held to the goal.
PassPtr within(std::shared_ptr<const target::Goal> goal, PassPtr pass);

/// Gives the pass that brings a model to a goal, at the opset that the model has.
using Reach = std::function<PassPtr(std::shared_ptr<const target::Goal>)>;

/// Reaches the goal at the opset that its target prefers, or else the nearest that it takes. The opset is
/// raised first, by the pass of `registry`, or lowered last, with the nodes that have no older form counted
/// as illegal until then.
PassPtr moveToOpset(std::shared_ptr<const target::Goal> goal, const PassRegistry& registry, Reach reach);

/// Lowers the illegal nodes. It does nothing except within().
PassPtr lowerPass();
/// Lowers, and runs `simplify` on the result, for as long as there is something to lower.
PassPtr legalize(PassPtr simplify);
/// Copies the shared constants that fail a `require const`. It comes last, since other passes merge them
/// again.
PassPtr unshareConstantsPass();
/// Fails if an illegal node is left, or if `isPartial` warns.
PassPtr checkTargetPass(bool isPartial);

} // namespace graft::standard

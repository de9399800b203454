#pragma once

#include "graft/pass_registry.h"
#include "graft/rule_set.h"

namespace graft::standard {

/// The four stages. Those of `addedPasses` that have a stage run in it.
Result<PassPtr> defaultPipeline(const PassRegistry& builtIn, const PassRegistry& addedPasses,
                                std::span<const RuleSetPtr> standardSets,
                                std::span<const RuleSetPtr> addedSets);

} // namespace graft::standard

#pragma once

#include "graft/pass_registry.h"
#include "graft/rule_set.h"

namespace graft::standard {

/// The four stages. `registry` holds the hand-written passes, with a stage on those that a host has added.
Result<PassPtr> defaultPipeline(const PassRegistry& registry, std::span<const RuleSetPtr> standardSets,
                                std::span<const RuleSetPtr> addedSets);

} // namespace graft::standard

// What the command line and the Python module both do to set up an Optimizer.
#pragma once

#include "graft/optimizer.h"
#include "graft/plugin.h"

namespace graft::standard {

/// The standard passes and the `enabled` opt-in sets, with those of plugins and of .rules files. A file's set
/// takes the place of the one that a plugin has compiled from it, so that it can be edited.
Result<Optimizer> assemble(std::span<const std::string> enabled, const Plugins& plugins,
                           std::span<const RuleSetPtr> fromFiles);

/// Refuses a name that is no pass, set or rule.
Status checkNames(const Optimizer& optimizer, std::span<const std::string> names);

} // namespace graft::standard

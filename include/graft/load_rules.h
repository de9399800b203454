// Rule sets straight from .rules files, as `graft opt --rules` loads them.
#pragma once

#include "graft/natives.h"
#include "graft/rule_set.h"

namespace graft {

struct RuleLoadOptions {
  /// Searched for imports after the file's own folder, and before the standard library.
  std::vector<std::string> importPaths;
  Natives natives;
  /// Hears the files' errors and warnings.
  std::function<void(const Diagnostic&)> onDiagnostic;
};

/// The sets, lowerings and targets of the files, for Optimizer::add(). The failure only counts the errors.
Result<std::vector<RuleSetPtr>> loadRuleFiles(std::span<const std::string> paths,
                                              const RuleLoadOptions& options = {});

} // namespace graft

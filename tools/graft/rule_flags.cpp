#include "tools/graft/rule_flags.h"

#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace graft::cli {

void RuleFlags::addTo(Command& command) {
  command.option("--rules", "FILE", files_, "Add the sets of a .rules file, each at its stage");
  command.option("-I", "DIR", loadOptions_.importPaths, "Look for imported .rules files here too");
  command.option("--enable", "SET,...", enabled_, "Add standard sets that are off by default");
}

Result<Optimizer> RuleFlags::load() {
  Optimizer optimizer;
  for (const std::string& set : splitAtCommas(enabled_))
    GRAFT_TRY(optimizer.enable(set));
  if (files_.empty()) return optimizer;

  const interpret::LoadedRules loaded = interpret::loadRules(files_, loadOptions_);
  std::ranges::for_each(loaded.diagnostics, print);
  if (!loaded.ok) {
    const auto errors = std::ranges::count(loaded.diagnostics, Severity::Error, &Diagnostic::severity);
    return failure("", concat(counted(errors, "error"), " in the rules"));
  }
  for (const RuleSetPtr& set : loaded.sets)
    GRAFT_TRY(optimizer.add(set));
  return optimizer;
}

std::vector<std::string> splitAtCommas(std::span<const std::string> lists) {
  std::vector<std::string> items;
  for (const std::string& list : lists)
    for (const llvm::StringRef item : llvm::split(list, ','))
      if (!item.trim().empty()) items.push_back(item.trim().str());
  return items;
}

} // namespace graft::cli

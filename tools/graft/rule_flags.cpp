#include "tools/graft/rule_flags.h"

#include "optimizer/assembly.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace graft::cli {

void RuleFlags::addTo(Command& command) {
  command.option("--rules", "FILE", files_, "Add the sets of a .rules file, each at its stage");
  command.option("-I", "DIR", loadOptions_.importPaths, "Look for imported .rules files here too");
  addPluginFlag(command, plugins_);
  command.option("--enable", "SET,...", enabled_, "Add standard sets that are off by default");
}

Result<Optimizer> RuleFlags::load() {
  GRAFT_ASSIGN(Plugins plugins, loadAllPlugins(plugins_));
  loadOptions_.natives = std::move(plugins.natives);
  shapeFunctions_ = std::move(plugins.shapeFunctions);

  const interpret::LoadedRules loaded =
      files_.empty() ? interpret::LoadedRules{.ok = true} : interpret::loadRules(files_, loadOptions_);
  std::ranges::for_each(loaded.diagnostics, print);
  if (!loaded.ok) {
    const auto errors = std::ranges::count(loaded.diagnostics, Severity::Error, &Diagnostic::severity);
    return failure("", concat(counted(errors, "error"), " in the rules"));
  }
  return standard::assemble(splitAtCommas(enabled_), plugins, loaded.sets);
}

void addPluginFlag(Command& command, std::vector<std::string>& paths) {
  command.option("--plugin", "FILE", paths,
                 "Load a plugin, or a folder of them, before those on GRAFT_PLUGIN_PATH");
}

Result<Plugins> loadAllPlugins(std::vector<std::string> paths) {
  std::ranges::move(defaultPluginPaths(), std::back_inserter(paths));
  return loadPlugins(paths);
}

std::vector<std::string> splitAtCommas(std::span<const std::string> lists) {
  std::vector<std::string> items;
  for (const std::string& list : lists)
    for (const llvm::StringRef item : llvm::split(list, ','))
      if (!item.trim().empty()) items.push_back(item.trim().str());
  return items;
}

} // namespace graft::cli

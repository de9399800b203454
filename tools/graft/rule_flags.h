// The flags that bring rule sets and passes from outside.
#pragma once

#include "compiler/interpret/load.h"
#include "graft/optimizer.h"
#include "graft/plugin.h"
#include "tools/graft/command.h"

namespace graft::cli {

class RuleFlags {
public:
  /// Adds `--rules`, `-I`, `--plugin` and `--enable`.
  void addTo(Command& command);

  /// The standard passes with those that the flags name. Errors in rule files are printed here; then the
  /// failure only counts them.
  Result<Optimizer> load();

  /// After load(), how the files were read.
  const interpret::LoadOptions& loadOptions() const { return loadOptions_; }
  const ShapeRegistry& shapeFunctions() const { return shapeFunctions_; }

private:
  std::vector<std::string> files_, plugins_, enabled_;
  ShapeRegistry shapeFunctions_;
  interpret::LoadOptions loadOptions_;
};

void addPluginFlag(Command& command, std::vector<std::string>& paths);
/// Those that the flag names, then the default ones.
Result<Plugins> loadAllPlugins(std::vector<std::string> paths);

/// The items of lists such as "a,b".
std::vector<std::string> splitAtCommas(std::span<const std::string> lists);

} // namespace graft::cli

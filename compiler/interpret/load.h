// Rule sets straight from .rules files. They run the plan that generated code runs, and give the same bytes.
#pragma once

#include "compiler/sema/load.h"
#include "graft/natives.h"
#include "graft/rule_set.h"

namespace graft::interpret {

struct LoadOptions {
  /// Searched for imports after the file's own folder, and before the standard library.
  std::vector<std::string> importPaths;
  Natives natives;
};

struct LoadedRules {
  /// Whether there was no error.
  bool ok = false;
  /// In order of first mention. Sets of one name, from any of the files, are one set.
  std::vector<RuleSetPtr> sets;
  /// One for each file.
  std::vector<std::shared_ptr<const sema::Program>> programs;
  /// Errors and warnings.
  std::vector<Diagnostic> diagnostics;
};

/// A path that starts with "std/" and names no file on disk is taken from the standard library.
LoadedRules loadRules(std::span<const std::string> paths, const LoadOptions& options = {});
/// `path` names the text in messages, and says where its imports are looked for.
LoadedRules loadRulesFromText(const std::string& path, std::string_view text,
                              const LoadOptions& options = {});

/// A set that holds only `row`, which is one of the program's rules.
Result<RuleSetPtr> loadRow(std::shared_ptr<const sema::Program> program, const sema::Rule& row,
                           const Natives& natives = {});

} // namespace graft::interpret

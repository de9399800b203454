#include "compiler/interpret/load.h"

#include "compiler/interpret/table.h"
#include "compiler/library/standard_library.h"

#include <llvm/Support/FileSystem.h>

#include <algorithm>

namespace graft::interpret {
namespace {

sema::LoadOptions withStandardLibrary(const LoadOptions& options) {
  return {options.importPaths, library::standardSources()};
}

sema::Loaded loadProgram(const std::string& path, const LoadOptions& options) {
  const auto standard = library::standardSources();
  const auto embedded = std::ranges::find(standard, path, &sema::EmbeddedSource::path);
  if (embedded != standard.end() && !llvm::sys::fs::exists(path))
    return sema::loadText(path, embedded->text, withStandardLibrary(options));
  return sema::loadFile(path, withStandardLibrary(options));
}

void append(std::vector<Diagnostic>& diagnostics, std::vector<Diagnostic> more) {
  std::ranges::move(more, std::back_inserter(diagnostics));
}

/// No sets, and more diagnostics, if there is an error.
std::optional<std::vector<RuleSetPtr>> link(plan::Plan plan, const Natives& natives,
                                            std::vector<Diagnostic>& diagnostics) {
  const auto linked = std::make_shared<LinkedPlan>();
  linked->plan = std::move(plan);
  std::vector<Diagnostic> errors = linked->plan.errors;
  for (const auto& program : linked->plan.programs)
    append(errors, linked->linkage.add(*program, natives));
  if (!errors.empty()) {
    append(diagnostics, std::move(errors));
    return std::nullopt;
  }
  std::vector<RuleSetPtr> sets;
  for (const plan::SetPlan& set : linked->plan.sets) {
    const std::shared_ptr<const match::RuleTable> table = std::make_shared<InterpretedTable>(linked, set);
    sets.push_back(std::make_shared<RuleSet>(set.name, std::vector{table}));
  }
  return sets;
}

LoadedRules link(std::vector<sema::Loaded> files, const Natives& natives) {
  LoadedRules loaded;
  for (sema::Loaded& file : files) {
    append(loaded.diagnostics, std::move(file.diagnostics));
    if (file.program) loaded.programs.push_back(std::move(file.program));
  }
  if (loaded.programs.size() != files.size()) return loaded;
  if (auto sets = link(plan::makePlan(loaded.programs), natives, loaded.diagnostics)) {
    loaded.sets = *std::move(sets);
    loaded.ok = true;
  }
  return loaded;
}

} // namespace

LoadedRules loadRules(std::span<const std::string> paths, const LoadOptions& options) {
  std::vector<sema::Loaded> files;
  for (const std::string& path : paths)
    files.push_back(loadProgram(path, options));
  return link(std::move(files), options.natives);
}

LoadedRules loadRulesFromText(const std::string& path, std::string_view text, const LoadOptions& options) {
  return link({sema::loadText(path, text, withStandardLibrary(options))}, options.natives);
}

Result<RuleSetPtr> loadRow(std::shared_ptr<const sema::Program> program, const sema::Rule& row,
                           const Natives& natives) {
  std::vector<Diagnostic> errors;
  const auto sets = link(plan::makePlan(std::move(program), row), natives, errors);
  if (!sets) return Status(errors.front());
  return sets->front();
}

} // namespace graft::interpret

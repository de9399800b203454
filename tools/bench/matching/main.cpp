// graft-bench-matching MODEL RUNS: the time of rule sets alone, compiled and interpreted, as a Markdown
// table.
#include "compiler/interpret/load.h"
#include "compiler/library/standard_library.h"
#include "graft/clone.h"
#include "graft/io.h"
#include "graft/pass_context.h"
#include "graft/shapes.h"
#include "graft/traversal.h"
#include "standard.rules.h"
#include "synthetic.rules.h"

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace graft {
namespace {

using Clock = std::chrono::steady_clock;

double millisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

/// The median, each time on a new copy of the model whose shapes are known.
Result<double> timeOf(const RuleSet& set, const Model& original, int runs) {
  std::vector<double> times;
  for (int run = 0; run < runs; ++run) {
    GRAFT_ASSIGN(const std::unique_ptr<Model> model, clone(original));
    walk(*model, [&shapes = Shapes::of(*model)](Node& node) { shapes.facts(*node.output()); });
    PassContext context;
    const Clock::time_point start = Clock::now();
    GRAFT_TRY(set.run(*model, context));
    times.push_back(millisecondsSince(start));
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

Status printRow(const RuleSet& compiled, const RuleSet& interpreted, const Model& model, int runs) {
  GRAFT_ASSIGN(const double fast, timeOf(compiled, model, runs));
  GRAFT_ASSIGN(const double slow, timeOf(interpreted, model, runs));
  std::printf("| %s | %zu | %.2f ms | %.2f ms | %.2f |\n", compiled.info().name.c_str(),
              compiled.rules().size(), fast, slow, slow / fast);
  return {};
}

Result<std::vector<RuleSetPtr>> load(const std::vector<std::string>& paths) {
  interpret::LoadOptions options;
  standard::addNatives(options.natives);
  const interpret::LoadedRules loaded = interpret::loadRules(paths, options);
  if (!loaded.ok) return Status(loaded.diagnostics.back());
  return loaded.sets;
}

Status measure(const std::string& path, int runs) {
  std::vector<std::string> standardFiles;
  for (const sema::EmbeddedSource& source : library::standardSources())
    if (std::ranges::count(source.path, '/') == 1) standardFiles.emplace_back(source.path);
  const Clock::time_point start = Clock::now();
  GRAFT_ASSIGN(const auto standardSets, load(standardFiles));
  std::printf("The standard library loads from source in %.0f ms.\n\n", millisecondsSince(start));

  GRAFT_ASSIGN(const auto synthetic, load({GRAFT_SYNTHETIC_RULES}));
  GRAFT_ASSIGN(const auto model, loadModel(path));
  std::puts("| set | rules | compiled | interpreted | ratio |\n|---|---|---|---|---|");
  GRAFT_TRY(printRow(*synthetic_rules::fewRules(), *synthetic[0], *model, runs));
  GRAFT_TRY(printRow(*synthetic_rules::manyRules(), *synthetic[1], *model, runs));
  return printRow(*RuleSet::merge("standard", standard::ruleSets()),
                  *RuleSet::merge("standard", standardSets), *model, runs);
}

} // namespace
} // namespace graft

int main(int argc, char** argv) {
  const long runs = argc == 3 ? std::strtol(argv[2], nullptr, 10) : 0;
  const graft::Status status = runs > 0 ? graft::measure(argv[1], static_cast<int>(runs))
                                        : graft::failure("", "usage: graft-bench-matching MODEL RUNS");
  if (!status) std::fputs(status.error().str().c_str(), stderr);
  return status ? 0 : 1;
}

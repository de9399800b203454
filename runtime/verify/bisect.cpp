#include "runtime/verify/bisect.h"

#include "graft/clone.h"
#include "graft/pass.h"
#include "graft/traversal.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringSet.h>

namespace graft::verification {
namespace {

/// The state after a pass.
struct Snapshot {
  /// Counts all passes that ran.
  size_t step = 0;
  std::string pass;
  uint64_t rewritesBefore = 0;
  Statistics statistics;
  std::unique_ptr<Model> model;
};

/// Keeps a snapshot of each pass that changes the model, or of one step, at which it ends the run.
class Recorder : public PassObserver {
public:
  Recorder(const PassContext& context, std::optional<size_t> onlyStep)
      : context_(context), onlyStep_(onlyStep) {}

  Status afterPass(const Pass& pass, const Model& model, size_t changes) override {
    const size_t step = steps_++;
    const uint64_t rewritesBefore = std::exchange(rewrites_, context_.statistics.rewrites);
    if (onlyStep_ ? step != *onlyStep_ : changes == 0) return {};
    GRAFT_ASSIGN(auto copy, clone(model));
    snapshots.push_back({step, pass.info().name, rewritesBefore, context_.statistics, std::move(copy)});
    return onlyStep_ ? failure("", "the step has been recorded") : Status{};
  }

  std::vector<Snapshot> snapshots;

private:
  const PassContext& context_;
  std::optional<size_t> onlyStep_;
  size_t steps_ = 0;
  uint64_t rewrites_ = 0;
};

std::vector<Snapshot> record(Redo redo, Settings settings, std::optional<size_t> onlyStep = std::nullopt) {
  settings.onDiagnostic = nullptr;
  settings.dumpDirectory.clear();
  PassContext context(std::move(settings));
  Recorder recorder(context, onlyStep);
  context.observers.push_back(&recorder);
  std::ignore = redo(context);
  return std::move(recorder.snapshots);
}

std::string ruleThatFired(const Statistics& before, const Statistics& after) {
  const auto hitsIn = [](const Statistics& statistics, const RuleStatistics& rule) {
    uint64_t hits = 0;
    for (const RuleStatistics& other : statistics.rules)
      if (other.set == rule.set && other.rule == rule.rule) hits += other.hits;
    return hits;
  };
  for (const RuleStatistics& rule : after.rules)
    if (hitsIn(after, rule) > hitsIn(before, rule)) return rule.rule;
  return "";
}

/// The last node that `after` lacks, or has with other inputs.
std::string placeOfChange(const Model& before, const Model& after) {
  const auto key = [](const Node& node) {
    const auto name = [](const Value* value) { return value ? value->name() : ""; };
    return concat(join(node.outputs(), ",", name), '=', node.operatorName().str());
  };
  llvm::StringSet<> kept;
  walk(after, [&](Node& node) { kept.insert(key(node)); });
  std::string place;
  walk(before, [&](Node& node) {
    if (!node.is(Op::Constant) && !kept.contains(key(node))) place = node.place();
  });
  return place;
}

std::optional<Diagnostic> findRewrite(const Snapshot& culprit, Redo redo, Settings settings,
                                      FunctionRef<bool(const Model&)> isWrong) {
  const auto stoppedAfter = [&](uint64_t rewrites) {
    settings.maxRewrites = rewrites;
    std::vector<Snapshot> snapshots = record(redo, settings, culprit.step);
    return snapshots.empty() ? Snapshot{} : std::move(snapshots.front());
  };
  const auto counts = llvm::seq(culprit.rewritesBefore, culprit.statistics.rewrites);
  const uint64_t first = *llvm::partition_point(counts, [&](uint64_t rewrites) {
    const Snapshot snapshot = stoppedAfter(rewrites);
    return !snapshot.model || !isWrong(*snapshot.model);
  });
  if (first == culprit.rewritesBefore) return std::nullopt;

  const Snapshot before = stoppedAfter(first - 1);
  const Snapshot after = stoppedAfter(first);
  if (!before.model || !after.model) return std::nullopt;
  const std::string rule = ruleThatFired(before.statistics, after.statistics);
  return Diagnostic{.severity = Severity::Note,
                    .place = placeOfChange(*before.model, *after.model),
                    .message = concat("rewrite ", first, ", by ",
                                      rule.empty() ? "" : concat("rule ", quote(rule), " of "), "pass ",
                                      quote(culprit.pass), ", is the first at fault; --max-rewrites ",
                                      first - 1, " stops before it")};
}

} // namespace

std::optional<Diagnostic> findCulprit(Redo redo, const Settings& settings,
                                      FunctionRef<bool(const Model&)> isWrong) {
  const std::vector<Snapshot> snapshots = record(redo, settings);
  const auto culprit =
      llvm::partition_point(snapshots, [&](const Snapshot& snapshot) { return !isWrong(*snapshot.model); });
  if (culprit == snapshots.end()) return std::nullopt;
  if (auto rewrite = findRewrite(*culprit, redo, settings, isWrong)) return rewrite;
  return Diagnostic{.severity = Severity::Note,
                    .message = concat("pass ", quote(culprit->pass), " is the first at fault")};
}

} // namespace graft::verification

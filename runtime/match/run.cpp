// Hands a rule set to the worklist driver.
#include "runtime/match/run.h"

#include "graft/pass_context.h"
#include "runtime/ir/backend.h"
#include "runtime/match/attempt.h"
#include "runtime/match/declared.h"
#include "runtime/match/index.h"
#include "runtime/match/params.h"
#include "runtime/rewrite/driver.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <chrono>

namespace graft::match {
namespace {

struct Tally {
  bool isEnabled = true;
  uint64_t tries = 0, hits = 0;
  std::chrono::duration<double> time{};
  /// Of the first rewrite that left a node over constants.
  std::string whyUnfolded = {};
};

class SetRewriter final : public rewrite::Rewriter {
public:
  SetRewriter(const Index& index, Model& model, const Settings& settings, const RunOptions& options)
      : index_(index), attempt_(model), isTimed_(settings.timeRules) {
    setParams(model, settings.params);
    attempt_.firstNewValueId = model.valueIdLimit();
    attempt_.firstNewId = model.nodeIdLimit();
    attempt_.alwaysOnce = options.once;
    attempt_.onRefusal = options.onRefusal;
    tallies_.reserve(index.rules.size());
    for (const RuleInfo& rule : index.rules)
      tallies_.push_back({isEnabled(rule, settings, options.only)});
  }

  bool startsAt(Op op) const override { return !index_.roleOf(op).trees.empty() || startsAtValues(); }
  bool startsAtValues() const override { return !index_.valueRanks.empty(); }
  Status status() const override { return status_; }

  std::string_view rewriteAt(Node& node, rewrite::Transaction& transaction) override {
    attempt_.watch = watch;
    selectRules(index_, attempt_, node);
    Value* root = attempt_.selected.empty() ? nullptr : firstResultOf(node);
    if (!root) return {};
    for (const unsigned rank : attempt_.selected) {
      const Index::Entry& entry = index_.ranking[rank];
      for (Value* value : entry.rule->startsAtValue ? node.outputs() : std::span(&root, 1))
        if (value && fires(entry, *value, transaction)) return index_.qualifiedNames[entry.info];
    }
    return {};
  }

  std::string_view rewriteAtSource(Value& source, rewrite::Transaction& transaction) override {
    attempt_.watch = watch;
    for (const unsigned rank : index_.valueRanks)
      if (const Index::Entry& entry = index_.ranking[rank]; fires(entry, source, transaction))
        return index_.qualifiedNames[entry.info];
    return {};
  }

  /// A standard rule is not the user's to mend, so it gets only a line in the log.
  void reportUnfolded(const PassContext& context) const {
    for (const auto& [rule, tally] : llvm::zip_equal(index_.rules, tallies_)) {
      if (tally.whyUnfolded.empty()) continue;
      std::string message =
          concat("rule ", quote(rule.name), " leaves a node over constants: ", tally.whyUnfolded);
      if (rule.file.starts_with("std/"))
        context.log(LogLevel::Info, std::move(message));
      else
        context.warn(concat(rule.file, ":", rule.line), std::move(message));
    }
  }

  void addTo(std::vector<RuleStatistics>& statistics) const {
    // A set that has run before has its entries in a row.
    auto next = statistics.end();
    for (size_t number = 0; number < tallies_.size(); ++number) {
      const RuleInfo& rule = index_.rules[number];
      const auto isIt = [&](const RuleStatistics& entry) {
        return entry.rule == rule.name && entry.set == rule.set;
      };
      const bool startsSet = number == 0 || index_.rules[number - 1].set != rule.set;
      if (startsSet || (next != statistics.end() && !isIt(*next)))
        next = std::ranges::find_if(statistics, isIt);
      if (next == statistics.end())
        next = statistics.insert(next, {std::string(rule.set), std::string(rule.name)});
      next->tries += tallies_[number].tries;
      next->hits += tallies_[number].hits;
      next->seconds += tallies_[number].time.count();
      ++next;
    }
  }

private:
  bool fires(const Index::Entry& entry, Value& root, rewrite::Transaction& transaction) {
    const Rule& rule = *entry.rule;
    if (!tallies_[entry.info].isEnabled || (rule.opsets & opsetBit(root.graph())) == 0) return false;
    attempt_.begin(transaction, entry.table, &rule);
    if (rule.startsAtValue && !root.isUsed()) attempt_.readUsers(root);
    if (rule.startsAtValue ? !root.isUsed() || (attempt_.isOnce() && root.id() >= attempt_.firstNewValueId)
                           : attempt_.isOnce() && spentRoots_.contains(&root))
      return false;
    const size_t rewritten = attempt_.rewritten.size();
    const bool fired = apply(rule, &root, tallies_[entry.info]);
    if (!rule.startsAtValue && attempt_.rewritten.size() != rewritten) spentRoots_.insert(&root);
    if (!attempt_.fault.empty() && status_) status_ = faultOf(attempt_, rule.info, root);
    return fired;
  }

  uint64_t opsetBit(const Graph& graph) {
    if (&graph != lastGraph_) {
      const int64_t opset = graph.opset();
      // A function that imports no opset calls none of ONNX's operators, and a rule may match the others.
      lastOpsetBit_ = opset == 0 ? ~uint64_t{0} : opset > 0 && opset < 64 ? uint64_t{1} << opset : 0;
      lastGraph_ = &graph;
    }
    return lastOpsetBit_;
  }

  bool apply(const Rule& rule, Value* root, Tally& tally) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = isTimed_ ? Clock::now() : Clock::time_point();
    const bool fired = rule.apply(attempt_, root);
    if (isTimed_) tally.time += Clock::now() - start;
    ++tally.tries;
    tally.hits += fired ? 1 : 0;
    if (fired && tally.whyUnfolded.empty()) tally.whyUnfolded = attempt_.transaction().unfolded();
    return fired;
  }

  const Index& index_;
  Attempt attempt_;
  std::vector<Tally> tallies_;
  bool isTimed_;
  /// The first results of the nodes at which a `once` set has made an insertion.
  llvm::DenseSet<const Value*> spentRoots_;
  Status status_;
  const Graph* lastGraph_ = nullptr;
  uint64_t lastOpsetBit_ = 0;
};

} // namespace

Status faultOf(const Attempt& attempt, const RuleInfo& rule, const Value& root) {
  if (attempt.fault.empty()) return {};
  return failure(concat(rule.file, ":", rule.line), concat("in rule ", quote(rule.name), ", ", attempt.fault))
      .withNote(root.producer() ? root.producer()->place() : rewrite::placeOf(root),
                "the rule was tried here");
}

bool isEnabled(const RuleInfo& rule, const Settings& settings, std::string_view only) {
  if (rule.precision == Precision::Fast && !settings.fastMath) return false;
  if (!only.empty() && !rule.isNamed(only)) return false;
  return std::ranges::none_of(
      settings.skip, [&](const std::string& name) { return name == rule.set || rule.isNamed(name); });
}

void selectRules(const Index& index, Attempt& attempt, const Node& node) {
  auto& selected = attempt.selected;
  selected.clear();
  for (const auto& [select, table, ranks] : index.roleOf(node.op()).trees) {
    attempt.ranks = ranks;
    select(attempt, *table, node);
  }
  if (!index.valueRanks.empty()) selected.append(index.valueRanks.begin(), index.valueRanks.end());
  if (selected.size() < 2) return;
  std::sort(selected.begin(), selected.end());
  selected.erase(std::unique(selected.begin(), selected.end()), selected.end());
}

std::unique_ptr<rewrite::Rewriter> makeRewriter(const RuleSet& set, Model& model, const Settings& settings,
                                                const RunOptions& options) {
  return std::make_unique<SetRewriter>(set.index(), model, settings, options);
}

Result<size_t> runRules(const RuleSet& set, Model& model, PassContext& context, const RunOptions& options) {
  const Index& index = set.index();
  const size_t firstNewId = model.nodeIdLimit();
  GRAFT_TRY(checkParamTypes(set, context.settings.params));
  addShapeFunctions(model, index.tables);
  Extension* backend = index.defaultBackend && !model.extension<Backend>()
                           ? &model.attach(index.defaultBackend(model, context))
                           : nullptr;
  SetRewriter rewriter(index, model, context.settings, options);
  Result<size_t> rewrites = rewrite::runToFixedPoint(
      model, rewriter, context,
      {set.info().scope, index.once || options.once, options.only.empty() ? &index : nullptr});
  if (backend) model.detach(*backend);
  rewriter.addTo(context.statistics.rules);
  rewriter.reportUnfolded(context);
  GRAFT_TRY(rewrites);

  const bool emits = context.settings.emitFunctions;
  if (!emits && (*rewrites == 0 || model.functions().empty())) return rewrites;
  // A function that was written for earlier calls need not suit a new one.
  GRAFT_ASSIGN(const size_t defined, defineCalls(model, index.tables, [&](const Node& call) {
                 return call.callee() ? rewrite::isNew(call, firstNewId) : emits;
               }));
  return *rewrites + defined;
}

} // namespace graft::match

#include "runtime/rewrite/driver.h"

#include "graft/pass_context.h"
#include "graft/traversal.h"
#include "runtime/rewrite/observer.h"
#include "runtime/rewrite/worklist.h"
#include "runtime/support/interrupt.h"
#include "runtime/support/text.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>

namespace graft::rewrite {
namespace {

/// Tells rewriting that will not end from rewriting that is merely long.
///
/// A rewrite makes progress if it removes a node of the original model. Each new node remembers how many
/// rewrites without progress have led to it. A rewrite may travel the whole model, so the limit on that grows
/// with the model; a second limit, on all the work done, catches what grows in breadth.
class LoopGuard final : private Listener {
public:
  explicit LoopGuard(Model& model)
      : model_(model), firstNewId_(model.nodeIdLimit()), firstNewValueId_(model.valueIdLimit()) {
    model.addListener(*this);
  }
  LoopGuard(const LoopGuard&) = delete;
  ~LoopGuard() override { model_.removeListener(*this); }

  /// After `rule` has fired at `root`.
  Status check(Root root, std::string_view rule) {
    history_[rewrites_++ % history_.size()] = rule;
    const uint32_t streak = std::exchange(madeProgress_, false) ? 0 : streakOf(root) + 1;
    // There are only so many rewrites that make progress, so one may build any number of nodes.
    if (streak != 0)
      for (const Node* node : inserted_)
        work_ += 1 + node->inputs().size();
    // A root that an insertion leaves in place may be rewritten again.
    streakOf(root) = streak;
    for (const Value* constant : newConstants_)
      sourceStreaks_[constant] = streak;
    newConstants_.clear();
    for (const Node* node : inserted_)
      streaks_[*node] = streak;
    inserted_.clear();
    if (streak <= leastStreakLimit && ++work_ <= leastWorkLimit) return {};
    if (originalSize_ == 0) originalSize_ = measureOriginal();
    if (streak <= leastStreakLimit + originalSize_ &&
        work_ <= leastWorkLimit + workPerOriginalNode * originalSize_)
      return {};
    return failure(root.place(), describeLoop());
  }

private:
  static constexpr size_t leastStreakLimit = 1000, leastWorkLimit = 200'000, workPerOriginalNode = 50;

  uint32_t& streakOf(Root root) { return root.node ? streaks_[*root.node] : sourceStreaks_[root.source]; }

  void useChanged(Use& use, Value* previous) override {
    const Value* value = use.value();
    if (previous && !previous->producer() && value && !value->producer() && value->id() >= firstNewValueId_)
      newConstants_.push_back(value);
  }

  void nodeInserted(Node& node) override {
    inserted_.push_back(&node);
    growth_ += 1 + std::ssize(node.inputs());
  }

  void nodeErased(Node& node) override {
    growth_ -= 1 + std::ssize(node.inputs());
    madeProgress_ = madeProgress_ || !isNew(node, firstNewId_);
  }

  /// Nodes and their inputs.
  size_t measureOriginal() const {
    int64_t size = 0;
    walk(model_, [&](Node& node) { size += 1 + std::ssize(node.inputs()); });
    return std::max<int64_t>(size - growth_, 1);
  }

  std::string describeLoop() const {
    std::vector<std::string_view> rules;
    for (size_t index = rewrites_ - std::min(rewrites_ / 2 + 1, history_.size()); index < rewrites_; ++index)
      if (const std::string_view rule = history_[index % history_.size()];
          std::ranges::find(rules, rule) == rules.end())
        rules.push_back(rule);
    std::ranges::rotate(rules, std::ranges::min_element(rules));
    const bool grows = std::cmp_greater(growth_, leastStreakLimit / 2);
    if (rules.size() == 1)
      return concat("the rule ", quote(rules[0]),
                    grows ? " grows the graph without end" : " matches its own result without end");
    return concat(grows ? "rules grow the graph without end: " : "rules undo each other: ",
                  join(rules, " -> ", quote), " -> ", quote(rules[0]));
  }

  Model& model_;
  const size_t firstNewId_, firstNewValueId_;
  NodeTable<uint32_t> streaks_;
  llvm::DenseMap<const Value*, uint32_t> sourceStreaks_;
  /// Those that have taken the place of a source.
  std::vector<const Value*> newConstants_;
  std::vector<const Node*> inserted_;
  std::array<std::string_view, 64> history_;
  size_t rewrites_ = 0, work_ = 0, originalSize_ = 0;
  int64_t growth_ = 0;
  bool madeProgress_ = false;
};

} // namespace

std::vector<Value*> sourcesOf(const Graph& graph) {
  std::vector<Value*> sources(graph.inputs().begin(), graph.inputs().end());
  for (Value* initializer : graph.initializers())
    if (!initializer->isGraphInput()) sources.push_back(initializer);
  return sources;
}

Result<size_t> runToFixedPoint(Model& model, Rewriter& rewriter, PassContext& context,
                               const DriverOptions& options) {
  Transaction transaction(model, context);
  auto* const kept = options.identity && !options.once ? model.extension<KeptWorklists>() : nullptr;
  std::unique_ptr<Worklist> own;
  std::unique_ptr<Worklist>& worklist = kept ? kept->worklists[options.identity] : own;
  if (worklist)
    worklist->resume();
  else
    worklist = std::make_unique<Worklist>(model, rewriter, options);
  rewriter.watch = &worklist->watch;
  LoopGuard guard(model);
  const uint64_t limit = context.settings.maxRewrites.value_or(UINT64_MAX);
  const bool logs = context.logs(LogLevel::Debug);
  auto* const observer = model.extension<Observer>();
  size_t rewrites = 0;
  for (Root root; context.statistics.rewrites < limit && (root = worklist->next());) {
    InterruptScope::poll();
    const std::string place = logs ? root.place() : "";
    if (observer) observer->beforeTry();
    transaction.begin(root.graph());
    const std::string_view rule = root.node ? rewriter.rewriteAt(*root.node, transaction)
                                            : rewriter.rewriteAtSource(*root.source, transaction);
    if (rule.empty()) continue;
    worklist->watch.makeStale(root);
    worklist->watch.anythingChanged();
    if (observer) observer->afterRewrite(rule);
    ++rewrites;
    ++context.statistics.rewrites;
    if (logs)
      context.log(LogLevel::Debug,
                  concat("rewrite ", context.statistics.rewrites, ": ", rule, " at ", place));
    GRAFT_TRY(guard.check(root, rule));
  }
  GRAFT_TRY(rewriter.status());
  return rewrites;
}

} // namespace graft::rewrite

#include "runtime/shape/tracker.h"

namespace graft {
namespace shape {
namespace {

size_t depthOf(const Node* node) {
  size_t depth = 0;
  while ((node = node->graph().owner()))
    ++depth;
  return depth;
}

/// A node comes after those in its subgraphs, and the main graph after the functions.
bool comesAfter(const Node* a, const Node* b) {
  if (&a->graph() == &b->graph()) return b->isBefore(*a);
  const size_t depthA = depthOf(a), depthB = depthOf(b);
  for (size_t depth = depthA; depth > depthB; --depth)
    a = a->graph().owner();
  for (size_t depth = depthB; depth > depthA; --depth)
    b = b->graph().owner();
  if (a == b) return depthA < depthB;
  while (&a->graph() != &b->graph() && a->graph().owner() != b->graph().owner()) {
    a = a->graph().owner();
    b = b->graph().owner();
  }
  if (&a->graph() == &b->graph()) return b->isBefore(*a);
  const auto rank = [](const Node* node) {
    return std::pair(!node->graph().function(), node->graph().firstNode()->id());
  };
  return a->isLive() && b->isLive() && rank(a) > rank(b);
}

bool readsOtherwise(const Facts& now, const Facts& earlier) {
  return !std::ranges::equal(now.dims, earlier.dims) || !std::ranges::equal(now.elements, earlier.elements) ||
         (now.positiveSymbols & ~earlier.positiveSymbols) != 0;
}

} // namespace

void Tracker::enqueue(const Node* node, Update update) {
  if (!node || !solver_.isInferred(*node)) return;
  std::optional<Update>& queued = updates_[*node];
  if (!queued) queue_.push_back(node);
  if (queued != Update::Replace) queued = update;
  hasStaleFacts_ |= update == Update::Replace;
}

void Tracker::enqueueCallers(const Function* function) {
  if (!function || keepsResults_) return;
  llvm::SmallVector<const Function*> functions{function};
  while (!functions.empty()) {
    const auto entry = solver_.callers.find(functions.pop_back_val());
    if (entry == solver_.callers.end()) continue;
    llvm::SmallVector<const Node*> calls(entry->second.begin(), entry->second.end());
    solver_.callers.erase(entry);
    llvm::sort(calls, [](const Node* a, const Node* b) { return a->id() < b->id(); });
    for (const Node* call : calls) {
      enqueue(call, Update::Replace);
      if (call->graph().function()) functions.push_back(call->graph().function());
    }
  }
}

void Tracker::enqueueReadersOfList(const Value& constant) {
  for (const Use& use : constant.uses())
    if (use.user() && readsLongList(*use.user())) enqueue(use.user(), Update::Replace);
}

void Tracker::spread(const Graph& graph, Update update) {
  for (const auto [value, earlier] : solver_.changed) {
    for (std::vector<const Value*>* list : refinedLists)
      list->push_back(value);
    if (const Facts* now = solver_.known(*value))
      hasOtherShapes_ = hasOtherShapes_ || readsOtherwise(*now, *earlier);
    // A body that was inferred anew is in order as a whole.
    if (&value->graph() != &graph) continue;
    for (const Use& use : value->uses())
      enqueue(readerOf(use), update);
    if (update == Update::Replace && value->isLive()) firstTrustedDraft_ = model_.nodeIdLimit();
  }
  solver_.changed.clear();
}

void Tracker::catchUp() {
  // Only a cycle can keep facts changing for this long.
  size_t stepsLeft = 64 * model_.nodeIdLimit();
  llvm::erase_if(queue_, [&](const Node* node) {
    if (!node->isLive()) updates_[*node].reset();
    return !node->isLive();
  });
  size_t heapSize = 0;
  while (!queue_.empty()) {
    while (heapSize < queue_.size())
      std::push_heap(queue_.begin(), queue_.begin() + ++heapSize, comesAfter);
    std::pop_heap(queue_.begin(), queue_.begin() + heapSize--, comesAfter);
    const Node& node = *queue_.back();
    queue_.pop_back();
    const Update update = *std::exchange(updates_[node], std::nullopt);
    if (stepsLeft == 0)
      solver_.forgetAll();
    else
      --stepsLeft;
    if (!solver_.isInferred(node)) continue;
    solver_.evaluate(node, update);
    spread(node.graph(), update);
  }
  hasStaleFacts_ = false;
}

Verdict Tracker::infer(const Node& node) {
  Solver& upToDate = solver();
  // A live node's facts are right already, and may say more than a new look can.
  const Update update = node.isLive() ? Update::Refine : Update::Replace;
  const Verdict verdict = upToDate.evaluate(node, update);
  spread(node.graph(), update);
  return verdict;
}

void Tracker::copyFacts(const Value& value, const Value& equal) {
  Solver& upToDate = solver();
  const Facts& own = upToDate.require(value);
  const Facts& other = upToDate.require(equal);
  if (contradiction(own, other).empty()) upToDate.inherit(value, upToDate.store().both(other, own), own);
  spread(value.graph(), Update::Refine);
}

std::vector<Value*> Tracker::takeRefined() {
  solver();
  std::vector<Value*> values;
  if (!llvm::is_contained(refinedLists, &refined_)) refinedLists.push_back(&refined_);
  // The model that these belong to was not given as const.
  for (const Value* value : std::exchange(refined_, {}))
    if (value->isLive()) values.push_back(const_cast<Value*>(value));
  return values;
}

void Tracker::editKeepingResults(FunctionRef<void()> edit) {
  const bool kept = std::exchange(keepsResults_, true);
  edit();
  keepsResults_ = kept;
}

bool Tracker::dropInheritedFacts() {
  catchUp();
  for (const Value* value : std::exchange(solver_.heirs, {}))
    if (value->isLive()) enqueue(value->producer(), Update::Replace);
  hasOtherShapes_ = false;
  catchUp();
  return hasOtherShapes_;
}

void Tracker::nodeInserted(Node& node) {
  if (node.id() < firstTrustedDraft_) enqueue(&node, Update::Replace);
}

void Tracker::nodeChanged(Node& node) {
  enqueue(&node, updateAfterEdit());
  if (node.is(Op::Constant) && node.output()) enqueueReadersOfList(*node.output());
  enqueueCallers(node.graph().function());
}

void Tracker::useChanged(Use& use, Value* previous) {
  const Value* value = use.value();
  const Node* identity =
      value && value->producer() && value->producer()->is(Op::Identity) ? value->producer() : nullptr;
  const bool isEquivalent = previous && previous == old_ &&
                            (value == replacement_ || (identity && identity->input(0) == replacement_));
  if (!isEquivalent) enqueueCallers(use.graph().function());
  // With the same facts on both sides, there is nothing to learn or to take back.
  if (value && previous && solver_.known(*value) && solver_.known(*value) == solver_.known(*previous) &&
      !(use.user() && readsLongList(*use.user())))
    return;
  enqueue(readerOf(use), isEquivalent ? Update::Refine : updateAfterEdit());
}

void Tracker::valueReplaced(Value& old, Value& replacement) {
  old_ = &old;
  replacement_ = &replacement;
  if (!solver_.known(old)) return;
  if (hasStaleFacts_) catchUp();
  const Facts& own = solver_.require(replacement);
  const Facts& inherited = solver_.require(old);
  // Only a new result of the same graph inherits. An older value would learn from its own users, or from a
  // branch that need not run.
  const bool isHeir = replacement.producer() && !replacement.isUsed() && !replacement.constant() &&
                      &replacement.graph() == &old.graph();
  if (isHeir && contradiction(own, inherited).empty())
    solver_.inherit(replacement, solver_.store().both(inherited, own), own);
  spread(replacement.graph(), Update::Refine);
}

void Tracker::sourceChanged(Value& value) {
  if (!solver_.known(value)) return;
  if (value.isGraphInput() && value.graph().owner()) return enqueue(value.graph().owner(), Update::Replace);
  enqueueReadersOfList(value);
  solver_.assign(value, &solver_.sourceFacts(value));
  spread(value.graph(), Update::Replace);
}

} // namespace shape

Shapes& Shapes::of(Model& model) {
  auto* attached = model.extension<Shapes>();
  return attached ? *attached : model.attach(std::make_unique<Shapes>(model));
}

Shapes::Shapes(Model& model) : tracker_(std::make_unique<shape::Tracker>(model)) {}
Shapes::~Shapes() = default;

const Facts& Shapes::facts(const Value& value) { return tracker_->solver().require(value); }
Verdict Shapes::infer(const Node& node) { return tracker_->infer(node); }
void Shapes::copyFacts(const Value& value, const Value& equal) { tracker_->copyFacts(value, equal); }
std::vector<Value*> Shapes::takeRefined() { return tracker_->takeRefined(); }

void Shapes::setRegistry(ShapeRegistry registry) {
  tracker_->solver().registry = std::move(registry);
  tracker_->solver().forgetAll();
}

const ShapeRegistry& Shapes::registry() const { return tracker_->registry(); }

void Shapes::nodeInserted(Node& node) { tracker_->nodeInserted(node); }
void Shapes::nodeChanged(Node& node) { tracker_->nodeChanged(node); }
void Shapes::useChanged(Use& use, Value* previous) { tracker_->useChanged(use, previous); }
void Shapes::valueReplaced(Value& old, Value& replacement) { tracker_->valueReplaced(old, replacement); }
void Shapes::sourceChanged(Value& value) { tracker_->sourceChanged(value); }

std::unique_ptr<Extension> Shapes::cloneFor(Model& clone,
                                            FunctionRef<Value*(const Value&)> /*counterpart*/) const {
  auto shapes = std::make_unique<Shapes>(clone);
  shapes->setRegistry(registry());
  return shapes;
}

} // namespace graft

#include "runtime/rewrite/worklist.h"

#include "graft/shapes.h"
#include "graft/traversal.h"

#include <algorithm>

namespace graft::rewrite {
namespace {

size_t indexOf(const Node& node) { return static_cast<size_t>(node.op()); }

/// A subgraph's outputs are read by the node that holds it.
Node* readerOf(const Use& use) { return use.isGraphOutput() ? use.graph().owner() : use.user(); }

/// Graph order within a graph. Between graphs any order will do that is the same in every run.
void sortForRound(std::vector<Node*>& nodes) {
  std::ranges::sort(nodes, [](const Node* a, const Node* b) {
    if (&a->graph() == &b->graph()) return b->isBefore(*a);
    return b->graph().firstNode()->id() < a->graph().firstNode()->id();
  });
}

} // namespace

Worklist::Worklist(Model& model, const Rewriter& rewriter, const DriverOptions& options)
    : model_(model),
      shapes_(Shapes::of(model)),
      rewriter_(rewriter),
      options_(options),
      firstNewId_(model.nodeIdLimit()),
      startsAtValues_(rewriter.startsAtValues()) {
  for (size_t index = 0; index < opCount; ++index) {
    const auto op = static_cast<Op>(index);
    startsAt_[index] = rewriter.startsAt(op);
    mentions_[index] = rewriter.mentions(op);
    looksAtUsersFrom_[index] = startsAt_[index] && rewriter.looksAtUsers() && rewriter.looksAtUsersFrom(op);
  }
  walk(model, [&](Node& node) {
    if (canStartAt(node)) round_.push_back(&node);
    if (looksAtUsersFrom_[indexOf(node)]) sidewaysRoots_.push_back(&node);
  });
  std::ranges::reverse(round_);
  if (startsAtValues_)
    for (const Graph* graph : allGraphs(model))
      for (Value* source : sourcesOf(*graph))
        enqueueSource(source);
  shapes_.takeRefined();
  model.addListener(*this);
}

Worklist::~Worklist() { model_.removeListener(*this); }

bool Worklist::canStartAt(const Node& node) const {
  return startsAt_[indexOf(node)] && options_.scope.includes(node.graph()) &&
         !(options_.once && isNew(node, firstNewId_));
}

Root Worklist::next() {
  // The last rewrite inserted its nodes operands first.
  std::reverse(fresh_.begin() + freshInOrder_, fresh_.end());
  while (true) {
    if (fresh_.empty() && round_.empty() && sources_.empty()) startRound();
    if (fresh_.empty() && !sources_.empty()) {
      Value* value = sources_.front();
      sources_.pop_front();
      queuedSources_.erase(value);
      if (!value->isLive()) continue;
      freshInOrder_ = 0;
      ++now_;
      return {.source = value};
    }
    std::vector<Node*>& source = fresh_.empty() ? round_ : fresh_;
    if (source.empty()) return {};
    Node* node = source.back();
    source.pop_back();
    if (round_.size() > 2) detail::prefetchNode(round_.end()[-3]);
    if (!node->isLive()) continue;
    freshInOrder_ = fresh_.size();
    nodes_[*node].lastTry = ++now_;
    return {node};
  }
}

void Worklist::watchUsers(Root root, std::span<const Value* const> values) {
  for (const Value* value : values)
    if (root.isLive() && value->isLive()) watch_.watch(*value, root);
}

void Worklist::usersChanged(Value* value) {
  if (!value) return;
  watch_.usersChanged(value, now_);
  // A constant may be new, and a value without readers was not worth a try.
  if (startsAtValues_) recordChange(value);
}

void Worklist::nodeInserted(Node& node) {
  if (canStartAt(node)) fresh_.push_back(&node);
  if (looksAtUsersFrom_[indexOf(node)]) sidewaysRoots_.push_back(&node);
  // Siblings can tell that an operand has gained a user.
  const bool looksAtUsers = rewriter_.looksAtUsers();
  for (Value* input : node.inputs()) {
    usersChanged(input);
    if (looksAtUsers && input && !input->constant()) recordChange(input);
  }
  nodeChanged(node);
}

void Worklist::nodeErased(Node& node) {
  if (&node.graph() == &model_.graph()) ++erasedInRound_;
  for (Value* input : node.inputs()) {
    usersChanged(input);
    if (input && !input->constant()) recordChange(input);
  }
}

void Worklist::nodeChanged(Node& node) {
  for (Value* output : node.outputs())
    recordChange(output);
}

void Worklist::useChanged(Use& use, Value* previous) {
  usersChanged(use.value());
  usersChanged(previous);
  if (Node* reader = readerOf(use)) nodeChanged(*reader);
  if (previous && !previous->constant()) recordChange(previous);
}

void Worklist::recordChange(Value* value) {
  if (value) changes_.emplace_back(value, now_);
}

void Worklist::startRound() {
  for (Value* value : shapes_.takeRefined())
    recordChange(value);
  ++roundNumber_;
  // After many changes, trying every match that goes sideways costs less than searching for those that they
  // reach.
  const bool searchesSideways =
      rewriter_.looksAtUsers() && (startsAtValues_ || changes_.size() < sidewaysRoots_.size());
  if (!searchesSideways && !changes_.empty()) {
    std::erase_if(sidewaysRoots_, [](const Node* node) { return !node->isLive(); });
    for (Node* node : sidewaysRoots_)
      enqueue(*node, changes_.back().time, /*sideways=*/true);
  }
  const bool wasBusy = std::exchange(erasedInRound_, 0) > 16 + model_.graph().nodeCount() / 32;
  if (wasBusy && !searchesSideways && !startsAtValues_ && allGraphs(model_).size() == 1) sweepUp();
  // Latest first: then a search may stop wherever another has gone as far.
  for (; !changes_.empty(); changes_.pop_back()) {
    const auto [value, time] = changes_.back();
    if (!value->isLive()) continue;
    searchUp(*value, rewriter_.depth(), time, /*sideways=*/false);
    if (searchesSideways) searchDown(*value, rewriter_.depth(), time);
  }
  const auto wake = [&](Root root, Time changedAt) {
    if (root.node)
      enqueue(*root.node, changedAt, /*sideways=*/false);
    else
      enqueueSource(root.source);
  };
  watch_.takeStale(/*includesCrowds=*/false, wake);
  if (round_.empty() && sources_.empty()) watch_.takeStale(/*includesCrowds=*/true, wake);
  sortForRound(round_);
}

Worklist::Reach& Worklist::reachOf(const Value& value) {
  Reach& reach = reaches_[value];
  if (reach.round != roundNumber_) reach = {roundNumber_};
  return reach;
}

void Worklist::enqueue(Node& node, Time changedAt, bool sideways) {
  if (!canStartAt(node) || (sideways && !looksAtUsersFrom_[indexOf(node)])) return;
  NodeState& state = nodes_[node];
  if (state.lastTry > changedAt || state.round == roundNumber_) return;
  state.round = roundNumber_;
  round_.push_back(&node);
}

void Worklist::enqueueSource(Value* value) {
  if (options_.scope.includes(value->graph()) && queuedSources_.insert(value).second)
    sources_.push_back(value);
}

/// Takes all the changes of a model of one graph, and queues what searchUp() would at any depth. After a busy
/// round, one walk costs less than the searches.
void Worklist::sweepUp() {
  // One more than the time of the latest change at the value or below it, or 0.
  ValueTable<Time> changed;
  for (const auto [value, time] : std::exchange(changes_, {}))
    changed[*value] = time + 1;
  for (Node& node : model_.graph().nodes()) {
    Time latest = 0;
    for (const auto values :
         {node.outputs(), mentions_[indexOf(node)] ? node.inputs() : std::span<Value* const>()})
      for (const Value* value : values)
        if (value) latest = std::max(latest, changed.lookup(*value));
    if (latest == 0) continue;
    enqueue(node, latest - 1, /*sideways=*/false);
    for (const Value* output : node.outputs())
      if (output) changed[*output] = latest;
  }
}

/// Queues the value's producer, and the nodes whose patterns reach down to the value.
void Worklist::searchUp(Value& value, unsigned depth, Time changedAt, bool sideways) {
  Reach& reach = reachOf(value);
  uint16_t& searched = sideways ? reach.sideways : reach.up;
  if (searched > depth) return;
  searched = depth + 1;
  if (value.producer())
    enqueue(*value.producer(), changedAt, sideways);
  else if (startsAtValues_)
    enqueueSource(&value);
  if (depth == 0) return;
  for (const Use& use : value.uses()) {
    Node* user = readerOf(use);
    if (!user || !mentions_[indexOf(*user)]) continue;
    for (Value* output : user->outputs())
      if (output) searchUp(*output, depth - 1, changedAt, sideways);
  }
}

/// Queues the nodes whose matches could come to the value from one of its ancestors.
void Worklist::searchDown(Value& value, unsigned depth, Time changedAt) {
  uint16_t& searched = reachOf(value).down;
  if (searched > depth) return;
  searched = depth + 1;
  searchUp(value, rewriter_.depth(), changedAt, /*sideways=*/true);
  const Node* producer = value.producer();
  if (depth == 0 || !producer || !mentions_[indexOf(*producer)]) return;
  for (Value* input : producer->inputs())
    if (input) searchDown(*input, depth - 1, changedAt);
}

} // namespace graft::rewrite

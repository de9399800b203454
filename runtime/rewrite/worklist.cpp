#include "runtime/rewrite/worklist.h"

#include "graft/traversal.h"
#include "runtime/rewrite/driver.h"
#include "runtime/shape/tracker.h"

#include <algorithm>

namespace graft::rewrite {
namespace {

/// Graph order within a graph. Between graphs any order will do that is the same in every run.
void sortForRound(std::vector<Node*>& nodes) {
  std::ranges::sort(nodes, [](const Node* a, const Node* b) {
    if (&a->graph() == &b->graph()) return b->isBefore(*a);
    return b->graph().firstNode()->id() < a->graph().firstNode()->id();
  });
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
}

} // namespace

Worklist::Worklist(Model& model, const Rewriter& rewriter, const DriverOptions& options)
    : model_(model),
      tracker_(Shapes::of(model).tracker()),
      scope_(options.scope),
      firstNewId_(options.once ? model.nodeIdLimit() : SIZE_MAX),
      startsAtValues_(rewriter.startsAtValues()) {
  for (size_t index = 0; index < opCount; ++index)
    startsAt_[index] = rewriter.startsAt(static_cast<Op>(index));
  for (const Graph* graph : startsAtValues_ ? allGraphs(model) : std::vector<Graph*>())
    for (Value* source : sourcesOf(*graph))
      enqueue({.source = source});
  walk(model, [&](Node& node) { enqueue({&node}); });
  std::ranges::reverse(round_);
  std::ranges::reverse(sources_);
  tracker_.catchUp();
  tracker_.refinedLists.push_back(&refined_);
  model.addListener(*this);
}

Worklist::~Worklist() {
  model_.removeListener(*this);
  std::erase(tracker_.refinedLists, &refined_);
}

bool Worklist::canStartAt(const Node& node) const {
  return startsAt_[static_cast<size_t>(node.op())] && scope_.includes(node.graph()) &&
         !isNew(node, firstNewId_);
}

void Worklist::enqueue(Root root) {
  if (root.node) {
    if (canStartAt(*root.node)) round_.push_back(root.node);
  } else if (scope_.includes(root.graph())) {
    sources_.push_back(root.source);
  }
}

Root Worklist::next() {
  // The last rewrite inserted its nodes operands first.
  std::reverse(fresh_.begin() + freshInOrder_, fresh_.end());
  Root root;
  do {
    while (fresh_.empty() && sources_.empty() && round_.empty())
      if (!startRound()) return {};
    if (fresh_.empty() && !sources_.empty()) {
      root = {.source = sources_.back()};
      sources_.pop_back();
    } else {
      std::vector<Node*>& nodes = fresh_.empty() ? round_ : fresh_;
      root = {nodes.back()};
      nodes.pop_back();
      if (round_.size() > 2) detail::prefetchNode(round_.end()[-3]);
    }
  } while (!root.isLive());
  freshInOrder_ = fresh_.size();
  watch.begin(root);
  return root;
}

void Worklist::resume() {
  for (Node* node : std::exchange(fresh_, {}))
    watch.makeStale({node});
  freshInOrder_ = 0;
  watch.anythingChanged();
}

bool Worklist::startRound() {
  tracker_.catchUp();
  // The model that these belong to was not given as const.
  for (const Value* value : std::exchange(refined_, {}))
    if (value->isLive()) factsChanged(const_cast<Value&>(*value));
  const bool hasAny = watch.takeStale([&](Root root) { enqueue(root); });
  sortForRound(round_);
  std::ranges::reverse(sources_);
  return hasAny;
}

void Worklist::nodeInserted(Node& node) {
  if (canStartAt(node)) fresh_.push_back(&node);
  for (Value* input : node.inputs())
    gainedUser(input);
}

void Worklist::nodeErased(Node& node) {
  for (Value* input : node.inputs())
    lostUser(input);
}

void Worklist::nodeChanged(Node& node) { watch.changed(node); }

void Worklist::useChanged(Use& use, Value* previous) {
  if (Node* reader = shape::readerOf(use)) watch.changed(*reader);
  gainedUser(use.value());
  lostUser(previous);
}

void Worklist::sourceChanged(Value& value) { factsChanged(value); }

void Worklist::gainedUser(Value* value) {
  if (!value) return;
  watch.usersChanged(*value);
  // It may be a new constant.
  if (startsAtValues_ && !value->producer()) watch.makeStale({.source = value});
}

void Worklist::lostUser(Value* value) {
  if (!value) return;
  watch.usersChanged(*value);
  // A node whose only result is unused is about to go.
  if (Node* producer = value->producer(); producer && (value->isUsed() || producer->outputs().size() > 1))
    watch.changed(*producer);
}

void Worklist::factsChanged(Value& value) {
  if (value.producer())
    watch.changed(*value.producer());
  else if (startsAtValues_)
    watch.makeStale({.source = &value});
  for (const Use& use : value.uses())
    if (Node* reader = shape::readerOf(use)) watch.changed(*reader);
}

} // namespace graft::rewrite

#include "runtime/host/ledger.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::host {

void Ledger::addAncestor(Lineage lineage, Position position, Lineage own) {
  const bool tellsMore = position != nowhere || (own != noLineage && own != lineage);
  if (tellsMore && lineages_[lineage].size() < maxOrigins) lineages_[lineage].push_back({position, own});
}

void Ledger::expand(Ancestor first, llvm::SmallVectorImpl<Position>& origins) const {
  // A rewrite may travel the whole graph, and lineages may name each other, so the search is bounded.
  llvm::SmallVector<Ancestor, 16> queue{first};
  for (size_t i = 0; i < queue.size() && i < 4 * maxOrigins && origins.size() < maxOrigins; ++i) {
    const auto [position, lineage] = queue[i];
    if (position != nowhere && !llvm::is_contained(origins, position)) origins.push_back(position);
    if (lineage != noLineage) queue.append(lineages_[lineage]);
  }
}

void Ledger::collectOrigins(const Node& node, llvm::SmallVectorImpl<Position>& origins) const {
  const NodeEntry own = nodes.lookup(node);
  expand({own.position, own.lineage}, origins);
  // An inserted node replaces none, and comes from the one that it follows.
  const Node* producer = node.input(0) ? node.input(0)->producer() : nullptr;
  if (origins.empty() && producer)
    expand({nodes.lookup(*producer).position, nodes.lookup(*producer).lineage}, origins);
}

void Ledger::collectOrigins(const Value& constant, llvm::SmallVectorImpl<Position>& origins) const {
  expand({values.lookup(constant).position, values.lookup(constant).lineage}, origins);
}

void Ledger::nodeInserted(Node& node) {
  if (std::exchange(isBatchOver_, false)) ++batch_;
  nodes[node].batch = batch_;
}

void Ledger::nodeErased(Node& node) {
  const NodeEntry entry = nodes.lookup(node);
  if (entry.heir != noLineage) addAncestor(entry.heir, entry.position, entry.lineage);
  // A node whose result is replaced has its own heir, which its users no longer read.
  for (const Value* input : node.inputs())
    if (input && input->producer()) nodes[*input->producer()].heir = entry.heir;
}

void Ledger::nodeChanged(Node& node) {
  NodeEntry& entry = nodes[node];
  const bool hasMoved = std::exchange(entry.graph, &node.graph()) != &node.graph();
  entry.isChanged |= !hasMoved;
}

void Ledger::useChanged(Use& use, Value* previous) {
  if (use.user() && previous != replaced_) nodes[*use.user()].isRewired = true;
}

void Ledger::valueReplaced(Value& old, Value& replacement) {
  replaced_ = &old;
  isBatchOver_ = true;
  // A type that holds in a branch need not hold outside it.
  if (const Handle handle = values.lookup(old).handle;
      !values[replacement].handle && &old.graph() == &replacement.graph())
    values[replacement].handle = handle;

  Lineage lineage = noLineage;
  llvm::SmallVector<Node*, 8> built;
  llvm::SmallVector<const Value*, 8> constants, pending{&replacement};
  const Lineage fresh = lineages_.size();
  while (!pending.empty()) {
    const Value& value = *pending.pop_back_val();
    Node* producer = value.producer();
    if (!producer) {
      if (const ValueEntry entry = values.lookup(value); !entry.isOriginal && entry.lineage == noLineage)
        constants.push_back(&value);
      continue;
    }
    NodeEntry& entry = nodes[*producer];
    if (entry.position != nowhere || entry.lineage == fresh) continue;
    if (entry.lineage != noLineage) {
      // Another result of the same rewrite has been here.
      if (entry.batch == batch_) lineage = entry.lineage;
      continue;
    }
    entry.lineage = fresh;
    built.push_back(producer);
    llvm::copy_if(producer->inputs(), std::back_inserter(pending), std::identity());
  }
  if (lineage == noLineage && !(built.empty() && constants.empty())) {
    lineage = fresh;
    lineages_.emplace_back();
  }
  for (const Node* node : built)
    nodes[*node].lineage = lineage;
  for (const Value* constant : constants)
    values[*constant].lineage = lineage;
  if (old.producer()) nodes[*old.producer()].heir = lineage;
  if (lineage == noLineage) return;
  if (const Node* producer = old.producer())
    addAncestor(lineage, nodes.lookup(*producer).position, nodes.lookup(*producer).lineage);
  else
    addAncestor(lineage, values.lookup(old).position, values.lookup(old).lineage);
}

void Ledger::sourceChanged(Value& value) {
  if (values[value].position == nowhere) return;
  values[value].isOriginal = false;
  values[value].handle = nullptr;
  for (const Use& use : value.uses())
    if (use.user()) nodes[*use.user()].isRewired = true;
}

void Ledger::copyEntries(const Graph& graph, const Graph& copy, Ledger& ledger,
                         FunctionRef<Value*(const Value&)> counterpart) const {
  if (const auto index = graphs.find(&graph); index != graphs.end()) ledger.graphs[&copy] = index->second;
  const auto copyValues = [&](std::span<Value* const> originals) {
    for (const Value* value : originals)
      if (const Value* twin = value ? counterpart(*value) : nullptr)
        ledger.values[*twin] = values.lookup(*value);
  };
  copyValues(graph.inputs());
  copyValues(graph.initializers());
  const Node* twin = copy.firstNode();
  for (const Node* node = graph.firstNode(); node && twin; node = node->next(), twin = twin->next()) {
    copyValues(node->outputs());
    (ledger.nodes[*twin] = nodes.lookup(*node)).graph = &copy;
    for (const auto [subgraph, subgraphCopy] : llvm::zip(node->subgraphs(), twin->subgraphs()))
      copyEntries(*subgraph, *subgraphCopy, ledger, counterpart);
  }
}

std::unique_ptr<Extension> Ledger::cloneFor(Model& clone,
                                            FunctionRef<Value*(const Value&)> counterpart) const {
  auto ledger = std::make_unique<Ledger>();
  ledger->model = &clone;
  ledger->lineages_ = lineages_;
  ledger->batch_ = batch_ + 1;
  copyEntries(model->graph(), clone.graph(), *ledger, counterpart);
  return ledger;
}

} // namespace graft::host

// The stable topological sort.

#include "graft/edit.h"
#include "graft/traversal.h"
#include "runtime/support/text.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>

namespace graft {
namespace {

void forEachProducer(const Node& node, FunctionRef<void(Node&)> visit) {
  forEachOperand(node, [&](Value& operand) {
    if (operand.producer() && operand.producer()->isLive() && &operand.graph() == &node.graph())
      visit(*operand.producer());
  });
}

bool isSorted(const Graph& graph) {
  bool sorted = true;
  for (const Node& node : graph.nodes())
    forEachProducer(node, [&](Node& producer) { sorted = sorted && producer.isBefore(node); });
  return sorted;
}

/// Depth first from each node in turn, so that a node moves only to get ahead of its first user.
class Sorter {
public:
  Result<std::vector<Node*>> order(const Graph& graph) {
    for (Node& node : graph.nodes()) {
      GRAFT_TRY(enter(node));
      while (!path_.empty())
        GRAFT_TRY(advance());
    }
    return std::move(order_);
  }

private:
  struct Step {
    Node* node;
    /// Last first.
    std::vector<Node*> unvisitedProducers;
  };

  Status enter(Node& node) {
    const auto [entry, isNew] = isPlaced_.try_emplace(&node, false);
    if (!isNew) return entry->second ? Status() : cycleThrough(node);
    std::vector<Node*> producers;
    forEachProducer(node, [&](Node& producer) { producers.push_back(&producer); });
    std::ranges::sort(producers, [](Node* a, Node* b) { return b->isBefore(*a); });
    path_.push_back({&node, std::move(producers)});
    return {};
  }

  Status advance() {
    Step& step = path_.back();
    if (!step.unvisitedProducers.empty()) {
      Node& producer = *step.unvisitedProducers.back();
      step.unvisitedProducers.pop_back();
      return enter(producer);
    }
    isPlaced_[step.node] = true;
    order_.push_back(step.node);
    path_.pop_back();
    return {};
  }

  Status cycleThrough(const Node& node) const {
    constexpr size_t shownAtMost = 8;
    const auto label = [](const Node& each) {
      return each.output() ? quote(each.output()->name()) : each.operatorName().str();
    };
    const auto cycle = std::span(std::ranges::find(path_, &node, &Step::node), path_.end());
    const std::string chain = join(cycle.first(std::min(cycle.size(), shownAtMost)), " needs ",
                                   [&](const Step& step) { return label(*step.node); });
    return failure(node.place(),
                   concat("the graph has a cycle: ", chain, cycle.size() > shownAtMost ? " needs ..." : "",
                          " needs ", label(node)));
  }

  llvm::DenseMap<const Node*, bool> isPlaced_;
  std::vector<Step> path_;
  std::vector<Node*> order_;
};

} // namespace

Result<size_t> sortTopologically(Graph& graph) {
  size_t changed = 0;
  if (!isSorted(graph)) {
    GRAFT_ASSIGN(const std::vector<Node*> order, Sorter().order(graph));
    for (Node* node : order)
      graph.append(*node);
    ++changed;
  }
  for (const Node& node : graph.nodes()) {
    if (!node.hasSubgraphs()) continue;
    for (Graph* subgraph : node.subgraphs()) {
      GRAFT_ASSIGN(const size_t inner, sortTopologically(*subgraph));
      changed += inner;
    }
  }
  return changed;
}

} // namespace graft

#include "optimizer/accelerator/layout/region.h"

#include "graft/edit.h"
#include "optimizer/accelerator/layout/movable.h"
#include "optimizer/accelerator/layout/rounding.h"
#include "runtime/ir/backend.h"
#include "runtime/schema/traits.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace graft::llm {
namespace {

/// The cost of a border that cannot be built. No gain makes up for it.
constexpr int64_t prohibitive = int64_t{1} << 32;

/// A size that is not known is taken to be 16.
double estimateElements(Dims shape) {
  double count = 1;
  for (const Dim dim : shape)
    count *= static_cast<double>(dim.asStatic().value_or(16));
  return count;
}

/// Nodes that are to work in the inner layout, and what that does at their border.
class Region {
public:
  Region(const Relayout& relayout, const RegionPolicy& policy, Graph& graph)
      : relayout_(relayout), policy_(policy), graph_(graph), shapes_(Shapes::of(graph.model())) {}

  /// Takes in nodes by their distance from `seed`, and keeps as many as give the greatest gain. Adds to
  /// `explored` the nodes that would have led to the same ones. Returns whether there is a gain.
  bool growFrom(Value& seed, llvm::DenseSet<const Node*>& explored) {
    offerUsers(seed);
    int64_t cost = 0, bestCost = 0;
    size_t bestSize = 0;
    llvm::DenseMap<const Value*, int64_t> costs;
    for (size_t next = 0; next < candidates_.size(); ++next) {
      Node& node = *candidates_[next];
      nodes_.insert(&node);
      for (const auto values : {dataOperands(node), node.outputs()}) {
        for (Value* value : values) {
          const auto [entry, isNew] = costs.try_emplace(value, 0);
          const int64_t now = costAt(*value);
          cost += now - std::exchange(entry->second, now);
          if (isNew) offerNeighbours(*value, explored);
        }
      }
      if (cost < bestCost) std::tie(bestCost, bestSize) = std::pair(cost, nodes_.size());
    }
    while (nodes_.size() > bestSize)
      nodes_.pop_back();
    const bool gains = bestSize != 0 && !reentersItself() && (policy_.mayRearrangeMore || !rearrangesMore());
    outsideUses_.clear();
    return gains;
  }

  /// False, with the graph as it was, if a node has no form in the inner layout that the target takes.
  bool move(rewrite::Transaction& transaction) {
    llvm::SmallVector<Node*> order(nodes_.begin(), nodes_.end());
    llvm::sort(order, [](const Node* a, const Node* b) { return a->isBefore(*b); });
    const size_t firstNodeId = graph_.model().nodeIdLimit();
    if (!llvm::all_of(order, [&](Node* node) { return buildTwin(*node, Emitter(transaction, *node)); }) ||
        !suitsTarget(order, firstNodeId)) {
      eraseUnusedSince(graph_, firstNodeId);
      return false;
    }
    for (const Exit& exit : exits_)
      redirect(exit);
    for (Node* node : llvm::reverse(order))
      eraseIfDead(*node);
    for (const Exit& exit : exits_)
      eraseIfDead(*exit.inner);
    for (const Node* node : order) {
      Node* twin = inner_.lookup(node->output())->producer();
      if (!node->isErased() || !twin || twin->id() < firstNodeId) continue;
      twin->setName(node->name());
      twin->notes = node->notes;
    }
    return true;
  }

private:
  /// A result of the region.
  struct Exit {
    Value* outer;
    Value* inner;
    /// The nodes that made `inner` from `outer`, and now need not.
    std::vector<Node*> cancelled;
    /// `inner` in the outer layout, if someone still needs that.
    Value* restored = nullptr;
  };

  /// The inputs that change their layout with the node's results. None if the node cannot move.
  std::span<Value* const> dataOperands(const Node& node) const {
    const auto [count, isNew] = dataCounts_.try_emplace(&node);
    if (isNew && policy_.mayMove(node)) count->second = movableOperands(node, relayout_, shapes_);
    return node.inputs().first(count->second);
  }

  bool isInside(const Value& value) const { return nodes_.contains(value.producer()); }
  bool isInside(const Use& use) const {
    return nodes_.contains(use.user()) && use.index() < dataOperands(*use.user()).size();
  }
  bool isOnlyReadInside(const Value& value) const {
    // A growing region asks this again and again of a value with many users, so it goes on where it stopped.
    const Use*& outside = outsideUses_[&value];
    while (outside && isInside(*outside))
      outside = outside->next();
    for (auto use = value.uses().begin(); !outside && use != value.uses().end(); ++use)
      if (!isInside(*use)) outside = &*use;
    return !outside;
  }
  bool isLocal(const Node* node) const { return node && &node->graph() == &graph_; }

  /// The value in the inner layout that `value` was made from, if it can stand in.
  Value* innerSourceOf(const Value& value) const {
    const Node* producer = value.producer();
    return isLocal(producer) && relayout_.leadsOutward(*producer) && addsNoRounding(*producer)
               ? producer->input(0)
               : nullptr;
  }

  bool cancels(const Use& use) const {
    const Node* user = use.user();
    return isLocal(user) && use.index() == 0 && relayout_.leadsInward(*user) && addsNoRounding(*user);
  }

  /// Whether the rules will make one node of `node` and a change of layout beside it.
  bool merges(const Node* node) const {
    if (!isLocal(node) || !changesLayout(*node) ||
        hasTrait(node->op(), Trait::Permutation) != relayout_.permutes())
      return false;
    return relayout_.permutes() ||
           (shapes_.facts(*node->input(0)).staticShape() && shapes_.facts(*node->output()).staticShape());
  }

  void offer(Node* node) {
    if (isLocal(node) && offered_.insert(node).second && !dataOperands(*node).empty())
      candidates_.push_back(node);
  }

  void offerUsers(const Value& value) {
    for (const Use& use : value.uses())
      if (Node* user = use.user(); user && use.index() < dataOperands(*user).size()) offer(user);
  }

  void offerNeighbours(const Value& value, llvm::DenseSet<const Node*>& explored) {
    Node* producer = value.producer();
    if (!isLocal(producer) || shapes_.rank(value) != relayout_.outerRank()) return;
    if (innerSourceOf(value))
      explored.insert(producer);
    else if (!dataOperands(*producer).empty())
      offer(producer);
    else
      return;
    offerUsers(value);
  }

  /// By how much the number of layout nodes at `value` grows.
  int64_t costAt(const Value& value) const {
    return isInside(value) ? costOfResult(value) : costOfOperand(value);
  }

  int64_t costOfResult(const Value& value) const {
    int64_t cancelled = 0;
    bool isRestored = false, staysRestored = false;
    for (const Use& use : value.uses()) {
      if (isInside(use)) continue;
      if (cancels(use)) {
        ++cancelled;
        continue;
      }
      isRestored = true;
      staysRestored |= use.index() != 0 || !merges(use.user());
    }
    if (isRestored && !relayout_.costOfLeaving(*shapes_.shape(value))) return prohibitive;
    return (staysRestored ? 1 : 0) - cancelled;
  }

  int64_t costOfOperand(const Value& value) const {
    const Dims shape = *shapes_.shape(value);
    if (relayout_.spares(shape) || value.constant()) return 0;
    if (innerSourceOf(value)) return isOnlyReadInside(value) ? -1 : 0;
    const std::optional<int> cost = relayout_.costOfEntering(shape);
    if (!cost) return prohibitive;
    const bool isAbsorbed = *cost == 1 && merges(value.producer()) && graph_.model().allowsAbsorbing(value);
    return isAbsorbed && isOnlyReadInside(value) ? 0 : *cost;
  }

  /// A change of layout from the region back into it would be counted at both of its ends.
  bool reentersItself() const {
    for (const Node* node : nodes_)
      for (const Value* operand : dataOperands(*node))
        if (const Node* producer = operand->producer();
            producer && changesLayout(*producer) && isInside(*producer->input(0)))
          return true;
    return false;
  }

  /// Fewer nodes may still do more, as when they come to lie after a broadcast or before a reduction.
  bool rearrangesMore() const {
    llvm::DenseSet<const Value*> counted;
    double growth = 0;
    for (const Node* node : nodes_)
      for (const auto values : {dataOperands(*node), node->outputs()})
        for (const Value* value : values)
          if (counted.insert(value).second)
            growth += static_cast<double>(costAt(*value)) * estimateElements(*shapes_.shape(*value));
    return growth > 0;
  }

  /// The new nodes, from `firstNodeId` on, stand before the `old` ones that they were built for.
  bool suitsTarget(std::span<Node* const> old, size_t firstNodeId) const {
    auto* backend = graph_.model().extension<Backend>();
    if (!backend) return true;
    std::vector<Node*> built;
    for (const Node* node : old)
      for (Node* twin = node->previous(); twin && twin->id() >= firstNodeId; twin = twin->previous())
        built.push_back(twin);
    return backend->objectionTo(policy_.author, built, old).empty();
  }

  Value* innerOperand(Value& operand, const Emitter& emit) {
    if (Value* known = inner_.lookup(&operand)) return known;
    if (relayout_.spares(*shapes_.shape(operand))) return &operand;
    if (Value* source = innerSourceOf(operand)) {
      // Its encoding lives on in that of the source.
      if (!graph_.model().allowsAbsorbing(operand)) traceOnly(*source, operand, relayout_.inward());
      return inner_[&operand] = source;
    }
    Value* inner = relayout_.enter(emit, operand);
    if (!inner || (operand.constant() && !inner->constant())) return nullptr;
    if (!inner->constant() && inner != &operand) traceOnly(*inner, operand, relayout_.inward());
    return inner_[&operand] = inner;
  }

  bool buildTwin(Node& node, const Emitter& emit) {
    Values data;
    for (Value* operand : dataOperands(node))
      data.push_back(innerOperand(*operand, emit));
    const Values twins = moveInward(node, relayout_, std::move(data), emit, shapes_);
    if (twins.size() != node.outputs().size()) return false;
    for (const auto [outer, inner] : llvm::zip(node.outputs(), twins)) {
      if (!canCarryEncoding(*inner, *outer, relayout_.inward())) return false;
      inner_[outer] = inner;
      Exit& exit = exits_.emplace_back(Exit{outer, inner});
      bool isRestored = false;
      for (const Use& use : outer->uses()) {
        if (cancels(use))
          exit.cancelled.push_back(use.user());
        else
          isRestored |= !isInside(use);
      }
      if (isRestored) exit.restored = relayout_.leave(emit, *inner, *shapes_.shape(*outer));
      if (isRestored && !exit.restored) return false;
    }
    return true;
  }

  void redirect(const Exit& exit) {
    graph_.model().markDerived(*exit.inner, *exit.outer, relayout_.inward());
    if (!exit.outer->isGraphOutput()) exit.inner->takeName(*exit.outer);
    if (exit.restored) replaceByRounded(*exit.outer, *exit.restored);
    for (Node* node : exit.cancelled) {
      replaceAllUses(*node->output(), *exit.inner);
      graph_.erase(*node);
    }
  }

  const Relayout& relayout_;
  const RegionPolicy& policy_;
  Graph& graph_;
  Shapes& shapes_;
  llvm::SetVector<Node*> nodes_;
  std::vector<Node*> candidates_;
  llvm::DenseSet<const Node*> offered_;
  mutable llvm::DenseMap<const Node*, size_t> dataCounts_;
  mutable llvm::DenseMap<const Value*, const Use*> outsideUses_;
  llvm::DenseMap<const Value*, Value*> inner_;
  std::vector<Exit> exits_;
};

} // namespace

size_t moveRegions(Graph& graph, PassContext& context, const RegionPolicy& policy) {
  Shapes& shapes = Shapes::of(graph.model());
  rewrite::Transaction transaction(graph.model(), context);
  const size_t firstNewId = graph.model().nodeIdLimit();
  llvm::DenseSet<const Node*> explored;
  size_t moved = 0;
  for (Node& seed : graph.nodes()) {
    if (seed.id() >= firstNewId || !policy.isSeed(seed) || explored.contains(&seed)) continue;
    const std::optional<Relayout> relayout = Relayout::undoing(seed, shapes);
    if (!relayout) continue;
    Region region(*relayout, policy, graph);
    if (region.growFrom(*seed.output(), explored) && region.move(transaction)) ++moved;
  }
  return moved;
}

} // namespace graft::llm

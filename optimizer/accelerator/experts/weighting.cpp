#include "optimizer/accelerator/experts/weighting.h"

#include "graft/edit.h"
#include "optimizer/accelerator/emitter.h"
#include "runtime/schema/traits.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

namespace graft::llm::experts {
namespace {

bool isProduct(const Node& node) {
  return llvm::is_contained({Op::Conv, Op::Einsum, Op::Gemm, Op::MatMul, Op::MatMulInteger}, node.op());
}

bool readsNumbers(const Use& use) { return !use.user() || !hasTrait(use.user()->op(), Trait::ShapeReader); }

struct IsEarlier {
  bool operator()(const Node* a, const Node* b) const { return a->isBefore(*b); }
};

/// The nodes that compute nothing but one operand of `mul`.
llvm::DenseSet<const Node*> exclusiveNodes(const Node& mul, size_t position) {
  llvm::DenseSet<const Node*> body;
  std::set<const Node*, IsEarlier> pending;
  if (const Node* producer = mul.input(position)->producer()) pending.insert(producer);
  const auto isReadInside = [&](const Value& value) {
    for (const Use& use : value.uses())
      if (readsNumbers(use) && use.user() != &mul && !body.contains(use.user())) return false;
    return true;
  };
  while (!pending.empty()) {
    const Node* node = pending.extract(std::prev(pending.end())).value();
    if (node->is(Op::TopK) ||
        !llvm::all_of(node->outputs(), [&](const Value* output) { return !output || isReadInside(*output); }))
      continue;
    body.insert(node);
    for (const Value* input : node->inputs())
      if (input && input->producer()) pending.insert(input->producer());
  }
  return body;
}

bool holdsProduct(const llvm::DenseSet<const Node*>& nodes) {
  return llvm::any_of(nodes, [](const Node* node) { return isProduct(*node); });
}

/// Whether a Mul repeats one operand along a single axis of the other, which a product of matrices has made.
std::optional<Weighting> asWeighting(Node& mul, size_t gatePosition, Shapes& shapes) {
  const std::optional<Dims> gate = shapes.shape(*mul.input(gatePosition)),
                            result = shapes.shape(*mul.output());
  if (!gate || !result) return std::nullopt;
  llvm::SmallVector<size_t> repeated;
  for (size_t axis = 0; axis < result->size(); ++axis) {
    const size_t fromEnd = result->size() - axis;
    if ((fromEnd > gate->size() || (*gate)[gate->size() - fromEnd] == 1) && (*result)[axis] != 1)
      repeated.push_back(axis);
  }
  if (repeated.size() != 1 || !(*result)[repeated[0]].isStatic()) return std::nullopt;
  Weighting weighting{&mul, gatePosition, repeated[0], exclusiveNodes(mul, 1 - gatePosition)};
  if (!holdsProduct(weighting.body)) return std::nullopt;
  return weighting;
}

/// What a TopK reaches.
struct Reach {
  llvm::DenseSet<const Value*> routed;
  std::vector<Weighting> weightings;
  /// The products of matrices at which the search stopped.
  std::vector<Node*> products;
};

/// A scatter's indices are routed, but if it adds up results, their sum goes on to the next layer.
bool scattersResults(const Node& node, const Reach& reach) {
  return (node.is(Op::ScatterElements) || node.is(Op::ScatterND)) && !reach.weightings.empty() &&
         !reach.routed.contains(node.input(2)) && !isBaked(*node.input(2));
}

Reach reachOf(Node& topK) {
  Shapes& shapes = Shapes::of(topK.graph().model());
  Reach reach;
  std::set<Node*, IsEarlier> pending{&topK};
  while (!pending.empty()) {
    Node& node = *pending.extract(pending.begin()).value();
    if (isProduct(node)) reach.products.push_back(&node);
    if (isProduct(node) || (node.is(Op::TopK) && &node != &topK) || scattersResults(node, reach)) continue;
    std::optional<Weighting> weighting;
    for (size_t position = 0; node.is(Op::Mul) && position < 2 && !weighting; ++position)
      if (reach.routed.contains(node.input(position))) weighting = asWeighting(node, position, shapes);
    if (weighting) {
      reach.weightings.push_back(*std::move(weighting));
      continue;
    }
    for (const Value* output : node.outputs()) {
      if (!output) continue;
      reach.routed.insert(output);
      for (const Use& use : output->uses())
        if (use.user() && &use.graph() == &topK.graph()) pending.insert(use.user());
    }
  }
  return reach;
}

/// The labels of the axes that are not 1.
Labels wideLabels(const Labels& labels, const Ints& sizes) {
  Labels wide;
  for (const auto [label, size] : llvm::zip(labels, sizes))
    if (size != 1) wide.push_back(label);
  return wide;
}

/// A product of gates and results, as a Mul and a ReduceSum. Null if it is any other product.
Value* spellOut(Node& product, size_t gatePosition, rewrite::Transaction& transaction) {
  Shapes& shapes = Shapes::of(product.graph().model());
  const std::optional<AxisMap> map = ops::axisMapOf(product, shapes);
  if (!map || !hasTrait(product.op(), Trait::Contraction) || product.inputs().size() != 2 ||
      product.is(Op::Gemm))
    return nullptr;
  Value *gates = product.input(gatePosition), *results = product.input(1 - gatePosition);
  const std::optional<Ints> gateSizes = shapes.facts(*gates).staticShape(),
                            sizes = shapes.facts(*results).staticShape(),
                            sumSizes = shapes.facts(*product.output()).staticShape();
  if (!gateSizes || !sizes || !sumSizes || !holdsProduct(exclusiveNodes(product, 1 - gatePosition)))
    return nullptr;

  const Labels gateLabels = wideLabels(map->inputs[gatePosition]->labels, *gateSizes);
  Labels kept;
  Ints permutation, alignedSizes, summed;
  for (const auto [axis, label, size] : llvm::enumerate(map->inputs[1 - gatePosition]->labels, *sizes)) {
    const bool isGated = size != 1 && llvm::is_contained(gateLabels, label);
    if (isGated) permutation.push_back(llvm::find(gateLabels, label) - gateLabels.begin());
    alignedSizes.push_back(isGated ? size : 1);
    if (!llvm::is_contained(map->result(), label))
      summed.push_back(static_cast<int64_t>(axis));
    else if (size != 1)
      kept.push_back(label);
  }
  if (summed.empty() || permutation.size() != gateLabels.size() ||
      kept != wideLabels(map->result(), *sumSizes) ||
      std::ssize(*sizes) - llvm::count(*sizes, 1) != std::ssize(gateLabels) + 1)
    return nullptr;

  const Emitter emit(transaction, product);
  const auto reshape = [&](Value* value, const Ints& to) {
    return emit.build(Op::Reshape, {{"data", value}, {"shape", to}});
  };
  if (!llvm::is_sorted(permutation)) {
    Ints wideSizes = *gateSizes;
    std::erase(wideSizes, 1);
    gates = emit.transpose(reshape(gates, wideSizes), permutation);
  }
  Value* weighted = emit.build(Op::Mul, {{"A", results}, {"B", reshape(gates, alignedSizes)}});
  return reshape(emit.build(Op::ReduceSum, {{"data", weighted}, {"axes", summed}}), *sumSizes);
}

} // namespace

Node* onlyReader(const Value& value) {
  const Use* only = nullptr;
  for (const Use& use : value.uses())
    if (readsNumbers(use) && std::exchange(only, &use)) return nullptr;
  return only && &only->graph() == &value.graph() ? only->user() : nullptr;
}

void spellOutWeightedSums(Node& topK, PassContext& context) {
  const Reach reach = reachOf(topK);
  if (!reach.weightings.empty()) return;
  rewrite::Transaction transaction(topK.graph().model(), context);
  for (Node* product : reach.products)
    for (const size_t position : {0, 1})
      if (Value* sum = reach.routed.contains(product->input(position))
                           ? spellOut(*product, position, transaction)
                           : nullptr) {
        replaceAllUses(*product->output(), *sum);
        eraseIfDead(*product);
        return;
      }
}

bool choosesExperts(Node& topK) {
  const std::optional<size_t> rank = Shapes::of(topK.graph().model()).rank(*topK.input(0));
  return rank && topK.output(1) && axisOf(topK, *rank) == static_cast<int64_t>(*rank) - 1 &&
         !reachOf(topK).weightings.empty();
}

std::vector<Weighting> findWeightings(Router& router) {
  Reach reach = reachOf(router.topK());
  for (const Value* value : reach.routed)
    router.addRouted(*value);
  return std::move(reach.weightings);
}

} // namespace graft::llm::experts

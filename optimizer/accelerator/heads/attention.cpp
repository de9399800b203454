#include "optimizer/accelerator/heads/attention.h"

#include "optimizer/accelerator/emitter.h"
#include "optimizer/accelerator/heads/cut.h"
#include "runtime/schema/traits.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace graft::llm {
namespace {

/// How many values are searched on each side of a Softmax.
constexpr size_t searchBudget = 96;

bool mapsElements(const Node& node) {
  return hasTrait(node.op(), Trait::Unary) || node.is(Op::QuantizeLinear) || node.is(Op::DequantizeLinear);
}

/// Scaling, masking, capping and sinks put such nodes around the Softmax.
bool mayAdjustScores(const Node& node) {
  return changesLayout(node) || mapsElements(node) || hasTrait(node.op(), Trait::Broadcasting) ||
         node.is(Op::Concat) || node.is(Op::Slice) || node.is(Op::Split);
}

bool multipliesActivations(const Node& node) {
  return hasTrait(node.op(), Trait::Contraction) && node.inputs().size() == 2 && !node.input(0)->constant() &&
         !node.input(1)->constant();
}

const Node* productBefore(const Node& softmax) {
  llvm::SmallSetVector<const Value*, 16> reached;
  reached.insert(softmax.input(0));
  for (size_t i = 0; i < reached.size() && i < searchBudget; ++i) {
    const Node* node = reached[i] ? reached[i]->producer() : nullptr;
    if (node && multipliesActivations(*node)) return node;
    if (node && mayAdjustScores(*node)) reached.insert(node->inputs().begin(), node->inputs().end());
  }
  return nullptr;
}

/// Where the weights that `softmax` gives enter a product.
const Use* productAfter(const Node& softmax) {
  llvm::SmallSetVector<const Value*, 16> reached;
  reached.insert(softmax.output());
  for (size_t i = 0; i < reached.size() && i < searchBudget; ++i) {
    for (const Use& use : reached[i]->uses()) {
      const Node* node = use.user();
      if (!node || &node->graph() != &softmax.graph() || !node->output()) continue;
      if (multipliesActivations(*node)) return &use;
      if (mayAdjustScores(*node)) reached.insert(node->output());
    }
  }
  return nullptr;
}

/// The one node that reads the elements of `value`, if there is just one.
Node* soleReader(const Value& value) {
  Node* reader = nullptr;
  for (const Use& use : value.uses()) {
    if (use.user() && hasTrait(use.user()->op(), Trait::ShapeReader)) continue;
    if (reader || !use.user() || use.index() != 0 || &use.graph() != &value.graph()) return nullptr;
    reader = use.user();
  }
  return reader;
}

/// Whether the matrices that `product` gives are stacked along this axis.
bool isStackAxis(const Value& product, int64_t axis, Shapes& shapes) {
  if (std::cmp_less(axis + 2, *shapes.rank(product))) return true;
  const std::optional<AxisMap> map = ops::axisMapOf(*product.producer(), shapes);
  return map && map->inputs[0]->axisOf(map->result()[axis]) && map->inputs[1]->axisOf(map->result()[axis]) &&
         hasTrait(product.producer()->op(), Trait::Contraction);
}

/// Whether `cut` of the result of `chain` takes whole matrices from `product`, which the chain starts from.
bool takesWholeMatrices(std::span<const Node* const> chain, const Cut& cut, const Value& product,
                        Shapes& shapes) {
  if (chain.empty()) return isStackAxis(product, cut.axis, shapes);
  const std::optional<Cuts> cuts =
      changesLayout(*chain.back()) ? cutsBefore(*chain.back(), cut, shapes) : Cuts{cut};
  return cuts && llvm::all_of(*cuts, [&](const Cut& each) {
           return takesWholeMatrices(chain.first(chain.size() - 1), each, product, shapes);
         });
}

/// Follows the block's result to where the heads are merged into one axis of features. Only there can heads
/// be told from a batch that shares their axis.
bool findMergedHeads(AttentionBlock& block, Dims shape, Shapes& shapes) {
  const int64_t headSize = shape.back().asStatic().value_or(0);
  std::vector<const Node*> chain;
  Node* node = soleReader(*block.result);
  for (; headSize > 0 && node && chain.size() < searchBudget; node = soleReader(*node->output())) {
    if (!changesLayout(*node) && !mapsElements(*node)) break;
    chain.push_back(node);
    const Dims merged = shapes.shape(*node->output()).value_or(Dims());
    const int64_t width = merged.empty() ? 0 : merged.back().asStatic().value_or(0);
    const Cut firstHead{std::ssize(merged) - 1, width, 0, headSize};
    if (width <= headSize || width % headSize != 0 ||
        !takesWholeMatrices(chain, firstHead, *block.result, shapes))
      continue;
    block.result = node->output();
    block.axis = firstHead.axis;
    block.headSize = headSize;
    block.headCount = width / headSize;
    return true;
  }
  return false;
}

void locateHeads(AttentionBlock& block, Shapes& shapes) {
  const Dims shape = shapes.shape(*block.result).value_or(Dims());
  if (shape.empty()) return;
  if (block.core->is(Op::Attention) && shape.size() == 3) {
    const int64_t count = block.core->intAttribute("q_num_heads").value_or(0);
    if (count <= 0 || shape[2].asStatic().value_or(0) < count) return;
    block.axis = 2;
    block.headSize = shape[2].value() / count;
    block.headCount = count;
  } else if (!findMergedHeads(block, shape, shapes)) {
    block.axis = std::ssize(shape) - 3;
    block.headCount = shape.size() < 4 ? 1 : shape[block.axis].asStatic().value_or(0);
  }
}

std::optional<AttentionBlock> blockAround(Node& node) {
  if (node.is(Op::Attention) && node.output())
    return AttentionBlock{&node, {node.input(1), node.input(2), node.input(4), node.input(5)}, node.output()};
  if (!node.is(Op::Softmax)) return std::nullopt;
  const Node* scores = productBefore(node);
  const Use* weights = scores ? productAfter(node) : nullptr;
  if (!weights) return std::nullopt;
  const Node& mixing = *weights->user();
  return AttentionBlock{&node, {scores->input(1), mixing.input(1 - weights->index())}, mixing.output()};
}

} // namespace

std::vector<AttentionBlock> findAttention(Graph& graph) {
  Shapes& shapes = Shapes::of(graph.model());
  std::vector<AttentionBlock> blocks;
  for (Node& node : graph.nodes()) {
    std::optional<AttentionBlock> block = blockAround(node);
    if (!block) continue;
    std::erase(block->keysAndValues, nullptr);
    locateHeads(*block, shapes);
    blocks.push_back(*std::move(block));
  }
  return blocks;
}

} // namespace graft::llm

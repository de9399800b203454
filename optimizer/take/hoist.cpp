#include "optimizer/take/hoist.h"

#include "graft/builder.h"
#include "graft/edit.h"
#include "optimizer/iteration.h"
#include "runtime/schema/traits.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::take {
namespace {

using llm::Cut;

/// An axis of an output of a subgraph.
struct InnerAxis {
  size_t output, rank;
  int64_t axis;
};

/// Where `axis` of a result of `node` comes from in each of its subgraphs. Nothing for a loop's state, which
/// the next step needs whole, or for the axis that counts the steps.
std::optional<InnerAxis> innerAxisOf(const Node& node, size_t output, size_t rank, int64_t axis) {
  if (node.is(Op::If)) return InnerAxis{output, rank, axis};
  const std::optional<Iteration> loop = Iteration::of(node);
  if (!loop || output < loop->stateCount) return std::nullopt;
  const int64_t steps = loop->outputAxis(output, static_cast<int64_t>(rank));
  if (axis == steps) return std::nullopt;
  return InnerAxis{loop->firstResult + output, rank - 1, axis - (axis > steps)};
}

} // namespace

Hoister::Hoister(Graph& graph, PassContext& context)
    : graph_(graph), context_(context), slicer_(graph, context, llm::Slicer::Reach::OneNode) {}

bool Hoister::sliceOutput(size_t position, int64_t axis, int64_t begin, int64_t end) {
  Value& whole = *graph_.outputs()[position];
  const std::optional<Dims> shape = slicer_.shapes().shape(whole);
  // The Identity keeps the output's name while the slices under it are replaced.
  Node& holder = Builder::atEnd(graph_).node(Op::Identity, {&whole});
  Value* part = nullptr;
  if (!shape)
    part = slicer_.before(holder).slice(&whole, axis, begin, end);
  else if (axis < std::ssize(*shape)) {
    const Cut cut = Cut::slice(axis, (*shape)[axis], begin, end);
    part = cut.takesAll() ? &whole : slicer_.sliceOf(whole, cut);
  }
  if (!part) return false;
  holder.setInput(0, part);
  graph_.model().markDerived(*holder.output(), *part);
  llm::changeOutput(graph_, position, *holder.output());
  return true;
}

void Hoister::hoist() {
  // Users come first, so each node knows by its turn what is needed of it.
  for (Node& node : graph_.reversedNodes()) {
    if (node.subgraphs().empty()) {
      hoistThrough(node);
      continue;
    }
    for (Value* result : node.outputs())
      if (result && isOnlySliced(*result)) hoistIntoSubgraphs(node, *result);
  }
}

bool Hoister::isOnlySliced(const Value& value) const {
  if (!slicer_.onlySliceOf(value)) return false;
  size_t readers = 0;
  for (const Use& use : value.uses())
    readers +=
        !use.user() || !(hasTrait(use.user()->op(), Trait::ShapeReader) || passed_.contains(use.user()));
  return readers == 1;
}

void Hoister::hoistThrough(Node& node) {
  // An Attention hands its cache over to its clone.
  llm::Values wanted(node.outputs().begin(), node.is(Op::Attention) && node.output()
                                                 ? node.outputs().begin() + 1
                                                 : node.outputs().end());
  std::erase_if(wanted, [](const Value* result) { return !result || !result->isUsed(); });
  if (wanted.empty() || !llvm::all_of(wanted, [&](const Value* result) { return isOnlySliced(*result); }))
    return;
  for (Value* whole : wanted) {
    const Cut cut = *slicer_.onlySliceOf(*whole);
    Value* part = slicer_.computeApart(*whole, cut);
    if (!part) return;
    replaceAllUses(*slicer_.sliceOf(*whole, cut), *part);
  }
  passed_.insert(&node);
}

void Hoister::hoistIntoSubgraphs(Node& node, Value& result) {
  const Cut cut = *slicer_.onlySliceOf(result);
  const Dims shape = *slicer_.shapes().shape(result);
  const std::optional<InnerAxis> inner = innerAxisOf(node, result.outputIndex(), shape.size(), cut.axis);
  const auto hasRank = [&](const Graph* subgraph) {
    return inner->output < subgraph->outputs().size() &&
           slicer_.shapes().rank(*subgraph->outputs()[inner->output]) == inner->rank;
  };
  // The result changes in place, so not even its shape may be read.
  if (!inner || !cut.isSliceOf(shape) || result.useCount() != 1 || !graph_.model().allowsAbsorbing(result) ||
      !llvm::all_of(node.subgraphs(), hasRank))
    return;
  for (Graph* subgraph : node.subgraphs()) {
    Hoister hoister(*subgraph, context_);
    // The opset has just allowed the same slice of the same type.
    hoister.sliceOutput(inner->output, inner->axis, cut.begin, cut.end);
    hoister.hoist();
  }
  result.setType(std::nullopt);
  replaceAllUses(*slicer_.sliceOf(result, cut), result);
}

} // namespace graft::take

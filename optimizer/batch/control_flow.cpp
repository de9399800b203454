// The batch in subgraphs. All rows must take the same branch, and go round a loop equally often.
#include "optimizer/batch/batcher.h"
#include "optimizer/iteration.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::batch {
namespace {

/// Calls `reach` with the values that get their elements from `use`. Some may be null.
void forEachDependent(const Use& use, FunctionRef<void(const Value*)> reach) {
  const Node* node = use.user() ? use.user() : use.graph().owner();
  if (!node || hasTrait(node->op(), Trait::ShapeReader) || (node->is(Op::CastLike) && use.index() == 1))
    return;
  if (node->is(Op::If) && !use.user()) return reach(node->output(use.index()));
  const std::optional<Iteration> loop = Iteration::of(*node);
  if (!loop) {
    llvm::for_each(node->outputs(), reach);
    return;
  }
  const size_t first = use.user() ? loop->firstState : loop->firstResult;
  if (use.index() < first) return;
  const size_t index = use.index() - first;
  if (use.user() || index < loop->stateCount) reach(loop->body.inputs()[loop->firstState + index]);
  if (!use.user() || index < loop->stateCount) reach(node->output(index));
}

} // namespace

llvm::DenseSet<const Value*> dependentsOf(std::vector<const Value*> sources) {
  llvm::DenseSet<const Value*> found(sources.begin(), sources.end());
  while (!sources.empty()) {
    const Value* value = sources.back();
    sources.pop_back();
    for (const Use& use : value->uses())
      forEachDependent(use, [&](const Value* dependent) {
        if (dependent && found.insert(dependent).second) sources.push_back(dependent);
      });
  }
  return found;
}

Status Batcher::followIf(Node& node) {
  if (axisOf(node.input(0))) return refuse(node, "its condition would differ from row to row");
  const std::vector<Graph*> branches = node.subgraphs();
  for (Graph* branch : branches)
    GRAFT_TRY(follow(*branch));
  for (const auto [position, result] : llvm::enumerate(node.outputs())) {
    std::optional<int64_t> axis;
    for (const Graph* branch : branches)
      if (!axis && position < branch->outputs().size()) axis = axisOf(branch->outputs()[position]);
    if (!axis || !result) continue;
    for (Graph* branch : branches)
      GRAFT_TRY(placeOutput(*branch, position, *axis));
    axes_[result] = *axis;
  }
  return {};
}

Status Batcher::followIteration(Node& node) {
  const std::optional<Iteration> loop = Iteration::of(node);
  if (!loop) return refuse(node, "its body does not fit it");
  Status diverges = refuse(node, "its number of iterations would differ from row to row");
  for (size_t position = 0; position < loop->firstState; ++position)
    if (axisOf(node.input(position))) return diverges;
  GRAFT_TRY(enterBody(node, *loop));
  GRAFT_TRY(follow(loop->body));
  if (loop->firstResult != 0 && axisOf(loop->body.outputs()[0])) return diverges;
  return leaveBody(node, *loop);
}

Status Batcher::enterBody(Node& node, const Iteration& loop) {
  for (size_t position = loop.firstState; position < loop.body.inputs().size(); ++position) {
    const Value* input = loop.body.inputs()[position];
    Value* given = node.input(position);
    if (position >= loop.firstState + loop.stateCount) {
      const std::optional<int64_t> axis = axisOf(given);
      if (!axis) continue;
      const int64_t steps = loop.inputAxis(position, rankOf(*given));
      if (steps == *axis) return refuse(node, "it steps along the axis that holds the batch");
      axes_[input] = *axis - (*axis > steps);
    } else if (given && (axisOf(given) || dependents_.contains(input))) {
      const int64_t axis = likelyAxis(*given);
      Value* placed = place(before(node), *given, {.axis = axis});
      if (!placed)
        return refuse(node, concat("its state ", quote(input->name()), " has no axis for the batch"));
      node.setInput(position, placed);
      axes_[input] = axis;
    }
  }
  return {};
}

Status Batcher::leaveBody(const Node& node, const Iteration& loop) {
  for (size_t index = 0; loop.firstResult + index < loop.body.outputs().size(); ++index) {
    const Value& result = *loop.body.outputs()[loop.firstResult + index];
    const bool isState = index < loop.stateCount;
    std::optional<int64_t> axis = axisOf(isState ? loop.body.inputs()[loop.firstState + index] : &result);
    if (!axis) continue;
    if (isState)
      GRAFT_TRY(placeOutput(loop.body, loop.firstResult + index, *axis));
    else
      *axis += *axis >= loop.outputAxis(index, rankOf(result) + 1);
    if (node.output(index)) axes_[node.output(index)] = *axis;
  }
  return {};
}

/// Where a value holds the batch, or else the first axis that has its size.
int64_t Batcher::likelyAxis(const Value& value) const {
  const Dims shape = shapeOf(value);
  const int64_t sized = llvm::find(shape, Dim(batch_.size)) - shape.begin();
  return axisOf(&value).value_or(sized < std::ssize(shape) ? sized : 0);
}

Status Batcher::placeOutput(Graph& graph, size_t position, int64_t axis) {
  Value& output = *graph.outputs()[position];
  Value* placed = place({transaction_, graph, nullptr}, output, {.axis = axis});
  if (!placed)
    return failure(graph.owner() ? graph.owner()->place() : "",
                   concat("the result ", quote(output.name()), " cannot hold the batch on axis ", axis));
  if (placed != &output) llm::changeOutput(graph, position, *placed);
  return {};
}

} // namespace graft::batch

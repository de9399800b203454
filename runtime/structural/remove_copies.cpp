// Removes nodes that pass their input on unchanged. An Identity stays where a graph's output needs it to have
// a name of its own. A Dropout stays if it may be training, or if its mask is used.
#include "graft/edit.h"
#include "graft/merge_types.h"
#include "graft/traversal.h"
#include "runtime/structural/structural.h"

#include <algorithm>

namespace graft::passes {
namespace {

bool bypass(Node& node) {
  Value* input = node.input(0);
  Value* output = node.output();
  if (!input || !output || !node.graph().model().allowsReplacing(*output, *input)) return false;
  // What a subgraph declares holds only when it runs, and an interface keeps its types.
  const bool mayLearn = input->producer() && !input->isGraphOutput() && &input->graph() == &node.graph();
  // Declarations that contradict each other hint at a fault, which the node then helps to find.
  if (mayLearn && !output->isGraphOutput() && !mergeDeclaredType(*input, *output)) return false;
  replaceAllUses(*output, *input);
  return node.graph().erase(node);
}

bool hasZeroRatio(const Node& dropout) {
  const Value* ratio = dropout.input(1);
  if (!ratio) return dropout.floatAttribute("ratio") == 0.0F;
  const Tensor* tensor = ratio->constant();
  return tensor && tensor->elementCount() == 1 && tensor->toDoubles() == std::vector{0.0} &&
         dropout.graph().model().allowsAbsorbing(*ratio);
}

void forEachNodeOf(Op op, const Model& model, FunctionRef<void(Node&)> visit) {
  if (std::ranges::none_of(allGraphs(model), [&](const Graph* graph) { return graph->mayHold(op); })) return;
  walk(model, [&](Node& node) {
    if (node.is(op)) visit(node);
  });
}

} // namespace

size_t removeIdentities(Model& model) {
  size_t changes = 0;
  forEachNodeOf(Op::Identity, model, [&](Node& node) {
    if (node.input(0) && node.output() && !replacingNeedsIdentity(*node.output(), *node.input(0)))
      changes += bypass(node);
  });
  return changes;
}

size_t removeDropouts(Model& model) {
  size_t changes = 0;
  forEachNodeOf(Op::Dropout, model, [&](Node& node) {
    if (node.output(1) && node.output(1)->isUsed()) return;
    if (isDeterministic(node) || node.intAttribute("is_test").value_or(0) != 0 || hasZeroRatio(node))
      changes += bypass(node);
  });
  return changes;
}

} // namespace graft::passes

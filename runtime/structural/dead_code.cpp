// Removes what no output depends on: nodes, initializers, optional outputs, and omitted inputs at the end of
// a node. The inputs of a graph stay, with their defaults, and so does a node that may have an unknown
// effect.
#include "runtime/schema/optional_outputs.h"
#include "runtime/structural/effects.h"
#include "runtime/structural/structural.h"

#include <algorithm>

namespace graft::passes {
namespace {

bool isUnused(const Value* output) { return !output || !output->isUsed(); }

bool dropUnusedOutputs(Node& node) {
  const size_t count = node.outputs().size();
  if (count < 2) return false;
  bool omitted = false;
  for (size_t i = 0; i < count; ++i)
    if (node.output(i) && !node.output(i)->isUsed() && isDroppableOutput(node.op(), i))
      omitted |= node.omitOutput(i);
  if (!node.outputs().back() && isDroppableOutput(node.op(), count - 1)) node.dropTrailingOmittedOutputs();
  return omitted || node.outputs().size() != count;
}

bool dropTrailingOmittedInputs(Node& node) {
  const auto isOptional = [&](size_t position) {
    const OperandSchema* operand = node.schema()->inputAt(position);
    return operand && operand->arity == OperandSchema::Arity::Optional;
  };
  size_t count = node.inputs().size();
  while (count > static_cast<size_t>(node.schema()->minInputs) && !node.input(count - 1) &&
         isOptional(count - 1))
    --count;
  if (count == node.inputs().size()) return false;
  node.resizeInputs(count);
  return true;
}

/// Users come after what they use, so one sweep from the back finds everything.
size_t sweep(Graph& graph, const Effects& effects) {
  size_t changes = 0;
  for (Node& node : graph.reversedNodes()) {
    if (std::ranges::all_of(node.outputs(), isUnused) && effects.of(node) != Effect::Unknown) {
      changes += graph.erase(node);
      continue;
    }
    if (node.hasSubgraphs())
      for (Graph* subgraph : node.subgraphs())
        changes += sweep(*subgraph, effects);
    if (node.schema()) changes += dropUnusedOutputs(node) + dropTrailingOmittedInputs(node);
  }
  for (Value* initializer : graph.initializers())
    if (!initializer->isUsed() && (!initializer->isGraphInput() || initializer->constant()))
      changes += graph.removeInitializer(*initializer);
  return changes;
}

} // namespace

size_t removeDeadCode(Model& model) {
  const Effects effects(model);
  size_t changes = sweep(model.graph(), effects);
  for (const Function* function : model.functions())
    changes += sweep(function->body(), effects);
  return changes;
}

} // namespace graft::passes

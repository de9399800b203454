// Turns Constant nodes into initializers, and moves the initializers of subgraphs to the main graph. A
// graph's outputs stay as they are. Nothing happens in functions, which cannot hold initializers, or before
// IR version 4, where each initializer would have to become an input.
#include "graft/edit.h"
#include "graft/pass.h"
#include "runtime/pass/values.h"
#include "runtime/structural/structural.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringRef.h>

namespace graft::passes {
namespace {

std::vector<Graph*> graphsWithFreeInitializers(const Model& model) {
  return model.irVersion < 4 ? std::vector<Graph*>{} : graphsIn(model, {.functions = false});
}

void lift(Node& constant) {
  Value& result = *constant.output();
  Value& initializer = constant.graph().addInitializer(result.name(), *result.constant());
  initializer.notes = result.notes;
  replaceAllUses(result, initializer);
  constant.graph().erase(constant);
}

} // namespace

size_t liftConstants(Model& model, int64_t minSize) {
  size_t changes = 0;
  for (Graph* graph : graphsWithFreeInitializers(model)) {
    for (Node& node : graph->nodes()) {
      if (!graph->mayHold(Op::Constant)) break;
      const Value* result = node.is(Op::Constant) ? node.output() : nullptr;
      if (!result || !result->constant() || result->isGraphOutput() ||
          result->constant()->elementCount() < minSize)
        continue;
      lift(node);
      ++changes;
    }
  }
  return changes;
}

size_t liftSubgraphInitializers(Model& model) {
  const std::vector<Graph*> graphs = graphsWithFreeInitializers(model);
  std::vector<Value*> movable;
  for (const Graph* graph : graphs)
    if (graph->parent())
      for (Value* initializer : graph->initializers())
        if (!initializer->isGraphInput() && !initializer->isGraphOutput()) movable.push_back(initializer);
  if (movable.empty()) return 0;

  // Sibling subgraphs may share a name, but in the main graph it is seen from all of them.
  llvm::DenseMap<llvm::StringRef, unsigned> bearers;
  for (const Graph* graph : graphs)
    forEachValue(*graph, [&](Value& value) { ++bearers[value.name()]; });
  for (Value* initializer : movable) {
    if (bearers[initializer->name()]-- > 1) initializer->setName(model.uniqueName(initializer->name()));
    model.graph().adoptInitializer(*initializer);
  }
  return movable.size();
}

} // namespace graft::passes

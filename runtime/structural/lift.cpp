// Turns Constant nodes into initializers, and moves the initializers of subgraphs to the main graph. A
// graph's outputs stay as they are. Nothing happens in functions, which cannot hold initializers, or before
// IR version 4, where each initializer would have to become an input.
#include "graft/edit.h"
#include "graft/pass.h"
#include "runtime/ir/tensor_memo.h"
#include "runtime/pass/values.h"
#include "runtime/structural/structural.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringRef.h>

namespace graft::passes {
namespace {

std::vector<Graph*> graphsWithFreeInitializers(const Model& model) {
  return model.irVersion < 4 ? std::vector<Graph*>{} : graphsIn(model, {.functions = false});
}

/// With `earlier`, copies of one Tensor become one initializer.
void lift(Node& constant, TensorMemo<Value*>* earlier) {
  Value& result = *constant.output();
  bool isOwn = false;
  const auto add = [&] {
    isOwn = true;
    Value& initializer = constant.graph().addInitializer(result.name(), *result.constant());
    initializer.notes = result.notes;
    return &initializer;
  };
  Value* initializer = earlier ? earlier->answerFor(*result.constant(), add) : add();
  if (!isOwn && !constant.graph().model().allowsReplacing(result, *initializer)) initializer = add();
  replaceAllUses(result, *initializer);
  constant.graph().erase(constant);
}

} // namespace

size_t liftConstants(Model& model, int64_t minSize, bool merges) {
  size_t changes = 0;
  for (Graph* graph : graphsWithFreeInitializers(model)) {
    TensorMemo<Value*> lifted;
    for (Node& node : graph->nodes()) {
      const Value* result = node.is(Op::Constant) ? node.output() : nullptr;
      if (!result || !result->constant() || result->isGraphOutput() ||
          result->constant()->elementCount() < minSize)
        continue;
      lift(node, merges ? &lifted : nullptr);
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

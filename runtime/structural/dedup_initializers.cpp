// Replaces an initializer by an equal one of the same or an enclosing graph. Equal means the same type, dims
// and bits. Defaults of inputs and initializers that are outputs stay.
#include "graft/edit.h"
#include "runtime/structural/scoped_table.h"
#include "runtime/structural/structural.h"
#include "runtime/structural/tensor_numbers.h"

namespace graft::passes {
namespace {

class Deduplicator {
public:
  Deduplicator(Model& model, std::optional<int64_t> sizeLimit)
      : model_(model), sizeLimit_(sizeLimit.value_or(INT64_MAX)), visible_(model.valueIdLimit()) {}

  size_t mergeIn(Graph& graph) {
    const size_t scope = visible_.enterScope();
    size_t changes = 0;
    std::vector<Value*> initializers = graph.initializers();
    std::erase_if(initializers, [&](const Value* value) {
      return !value->constant() || value->constant()->elementCount() > sizeLimit_;
    });
    for (Value* initializer : initializers)
      changes += merge(*initializer);
    if (graph.mayHoldSubgraphs())
      for (const Node& node : graph.nodes())
        for (Graph* subgraph : node.subgraphs())
          changes += mergeIn(*subgraph);
    visible_.leaveScope(scope);
    return changes;
  }

private:
  bool merge(Value& initializer) {
    const uint32_t number = numbers_.numberOf(*initializer.constant());
    Value* const* twin = visible_.find(number, [&](const Value* candidate) {
      return !initializer.isGraphOutput() && model_.allowsReplacing(initializer, *candidate);
    });
    if (!twin) {
      visible_.add(number, &initializer);
      return false;
    }
    replaceAllUses(initializer, **twin);
    return initializer.graph().removeInitializer(initializer);
  }

  Model& model_;
  int64_t sizeLimit_;
  TensorNumbers numbers_;
  ScopedTable<Value*> visible_;
};

} // namespace

size_t mergeDuplicateInitializers(Model& model, std::optional<int64_t> sizeLimit) {
  Deduplicator deduplicator(model, sizeLimit);
  size_t changes = deduplicator.mergeIn(model.graph());
  for (const Function* function : model.functions())
    changes += deduplicator.mergeIn(function->body());
  return changes;
}

} // namespace graft::passes

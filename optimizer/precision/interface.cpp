#include "optimizer/precision/interface.h"

#include "optimizer/precision/constants.h"
#include "optimizer/precision/rewrite.h"
#include "runtime/support/text.h"

namespace graft::precision {
namespace {

bool isTensor(const Value& value) { return value.type() && value.type()->isTensor(); }

/// Nothing if the value has the type that it should.
std::optional<ElementType> newTypeOf(const Value& value, const Interface& types) {
  const auto found = types.find(value.name());
  if (found == types.end() || !isTensor(value) || found->second == value.type()->elementType)
    return std::nullopt;
  return found->second;
}

Status retypeInput(Value& input, ElementType type) {
  Graph& graph = input.graph();
  if (const Tensor* fallback = input.initializer()) {
    if (!fits(*fallback, type))
      return failure("",
                     concat("the default of input ", quote(input.name()), " does not fit in ", nameOf(type)));
    GRAFT_ASSIGN(const Tensor tensor, converted(*fallback, type));
    graph.setInitializer(input, tensor);
  }
  Node& cast = createCast(input, input.type()->elementType);
  redeclare(input, type);
  for (Use& use : input.uses()) {
    if (use.isGraphOutput() && &use.graph() == &graph) continue;
    if (cast.isDraft()) graph.insertBefore(graph.firstNode(), cast);
    if (use.user() != &cast) use.set(cast.output());
  }
  return {};
}

void retypeOutput(Value& output, ElementType type) {
  Graph& graph = output.graph();
  Node& cast = createCast(output, type);
  graph.append(cast);
  for (Use& use : output.uses())
    if (use.isGraphOutput() && &use.graph() == &graph) use.set(cast.output());
  cast.output()->takeName(output);
  cast.output()->notes = std::exchange(output.notes, {});
}

} // namespace

Interface interfaceOf(const Model& model) {
  Interface types;
  const Graph& graph = model.graph();
  for (const Value* input : graph.inputs())
    if (isTensor(*input) && !input->constant() && !input->sparseInitializer())
      types.emplace(input->name(), input->type()->elementType);
  for (const Value* output : graph.outputs())
    if (isTensor(*output) && !output->isGraphInput())
      types.emplace(output->name(), output->type()->elementType);
  return types;
}

Result<size_t> setInterface(Model& model, const Interface& types) {
  const Graph& graph = model.graph();
  size_t changes = 0;
  for (Value* input : graph.inputs()) {
    const std::optional<ElementType> type = newTypeOf(*input, types);
    if (type) GRAFT_TRY(retypeInput(*input, *type));
    changes += type ? 1 : 0;
  }
  for (Value* output : graph.outputs()) {
    const std::optional<ElementType> type = newTypeOf(*output, types);
    if (type) retypeOutput(*output, *type);
    changes += type ? 1 : 0;
  }
  return changes;
}

} // namespace graft::precision

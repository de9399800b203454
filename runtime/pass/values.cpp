#include "runtime/pass/values.h"

namespace graft {

void forEachValue(const Graph& graph, FunctionRef<void(Value&)> visit) {
  for (Value* input : graph.inputs())
    visit(*input);
  for (Value* initializer : graph.initializers())
    if (!initializer->isGraphInput()) visit(*initializer);
  for (const Node& node : graph.nodes())
    for (Value* output : node.outputs())
      if (output) visit(*output);
}

Type typeOf(const Tensor& tensor) {
  DeclaredShape shape;
  for (const int64_t size : tensor.dims())
    shape.push_back({.size = size});
  return Type::tensor(tensor.elementType(), std::move(shape));
}

} // namespace graft

// Lists the main graph's initializers among its inputs, where a caller can override them, or takes them off
// that list, which makes them constants. The inputs of subgraphs and functions go by position, and so stay.
#include "runtime/pass/values.h"
#include "runtime/structural/structural.h"

#include <algorithm>

namespace graft::passes {

size_t addInitializersToInputs(Model& model) {
  size_t changes = 0;
  for (Value* initializer : model.graph().initializers()) {
    if (initializer->isGraphInput() || !initializer->initializer()) continue;
    if (!initializer->type() || !initializer->type()->shape)
      initializer->setType(typeOf(*initializer->initializer()));
    model.graph().addInput(*initializer);
    ++changes;
  }
  return changes;
}

size_t removeInitializersFromInputs(Model& model) {
  Graph& graph = model.graph();
  size_t changes = 0;
  // From the back, so that few inputs have to close up.
  for (size_t position = graph.inputs().size(); position-- > 0;)
    if (Value& input = *graph.inputs()[position]; input.isInitializer()) changes += graph.removeInput(input);
  // Older versions require every initializer to be an input.
  if (changes != 0) model.irVersion = std::max<int64_t>(model.irVersion, 4);
  return changes;
}

} // namespace graft::passes

#pragma once

#include "graft/traversal.h"

namespace graft::quant {

/// Visits each input, initializer and node output of every graph once.
inline void forEachValue(const Model& model, FunctionRef<void(Value&)> visit) {
  for (Graph* graph : allGraphs(model)) {
    for (Value* input : graph->inputs())
      visit(*input);
    for (Value* initializer : graph->initializers())
      if (!initializer->isGraphInput()) visit(*initializer);
    for (const Node& node : graph->nodes())
      for (Value* output : node.outputs())
        if (output) visit(*output);
  }
}

} // namespace graft::quant

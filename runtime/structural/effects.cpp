#include "runtime/structural/effects.h"

#include "graft/edit.h"
#include "graft/traversal.h"
#include "runtime/pass/call_graph.h"

#include <algorithm>

namespace graft::passes {

Effects::Effects(const Model& model) {
  CallGraph calls;
  for (Function* function : model.functions())
    calls.add(*function);
  for (const Function* function : calls.calleesFirst()) {
    Effect effect = Effect::None;
    walkFunction(*function, [&](Node& node) { effect = std::max(effect, ofOperator(node)); });
    functions_[function] = effect;
  }
}

Effect Effects::of(const Node& node) const {
  Effect effect = ofOperator(node);
  if (node.hasSubgraphs())
    for (Graph* subgraph : node.subgraphs())
      walk(*subgraph, [&](Node& inner) { effect = std::max(effect, ofOperator(inner)); });
  return effect;
}

Effect Effects::ofOperator(const Node& node) const {
  if (node.schema()) return node.hasSubgraphs() || isDeterministic(node) ? Effect::None : Effect::Random;
  // A function has no entry yet only on a cycle of calls.
  if (const Function* callee = node.callee()) return functions_.lookup_or(callee, Effect::Unknown);
  // ONNX's own operators, however new, leave no trace outside their outputs.
  return node.operatorName().domain.empty() && node.graph().opset() > latestOpset ? Effect::Random
                                                                                  : Effect::Unknown;
}

} // namespace graft::passes

#include "runtime/target/values.h"

#include "graft/traversal.h"

namespace graft::target {
namespace {

/// With the initializers that may be overridden, which fail any `require const`.
std::vector<Value*> constantsToJudge(const Model& model, const Target& target) {
  std::vector<Value*> constants;
  if (target.constantRequirements().empty()) return constants;
  for (const Graph* graph : allGraphs(model)) {
    for (Value* initializer : graph->initializers())
      if (initializer->isUsed()) constants.push_back(initializer);
    for (const Node& node : graph->nodes())
      if (node.is(Op::Constant) && node.output()->constant() && node.output()->isUsed())
        constants.push_back(node.output());
  }
  return constants;
}

} // namespace

size_t unshareConstants(Model& model, Judge& judge) {
  size_t copies = 0;
  for (Value* constant : constantsToJudge(model, judge.target())) {
    if (!constant->constant() || constant->useCount() == 1 || !judge.unmetConstantRequirement(*constant))
      continue;
    for (Use& use : constant->uses()) {
      if (use.isGraphOutput() || constant->useCount() == 1) continue;
      Value& copy = constant->graph().constant(*constant->constant());
      copy.setName(model.uniqueName(constant->name()));
      use.set(&copy);
      model.markDerived(copy, *constant);
      ++copies;
    }
  }
  return copies;
}

std::vector<std::pair<Value*, Line>> illegalValues(Model& model, Judge& judge) {
  std::vector<std::pair<Value*, Line>> illegal;
  for (Value* input : model.graph().inputs())
    if (const Line line = input->isUsed() ? Line() : judge.unmetRequirement(*input))
      illegal.emplace_back(input, line);
  for (Value* constant : constantsToJudge(model, judge.target()))
    if (const Line line = judge.unmetConstantRequirement(*constant)) illegal.emplace_back(constant, line);
  return illegal;
}

} // namespace graft::target

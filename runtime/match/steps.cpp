#include "runtime/match/steps.h"

#include "graft/shapes.h"
#include "graft/traversal.h"
#include "runtime/ops/record.h"

#include <llvm/ADT/SmallVector.h>

namespace graft::match {
namespace {

using enum Op;

bool isStep(const Node& node) {
  switch (node.op()) {
  case Mod: return true;
  case Cast: return !isFloat(static_cast<ElementType>(node.intAttribute("to").value_or(0)));
  case CastLike:
    return !node.input(1) || !isFloat(Shapes::of(node.graph().model()).facts(*node.input(1)).elementType);
  default: return hasTrait(node.op(), Trait::Discontinuous);
  }
}

/// Whether each element of a result comes from one element of each operand.
bool passesElementsOn(const Node& node) {
  // clang-format off
  switch (node.op()) {
  case BatchNormalization: case Dropout: case PRelu:
  case CenterCropPad: case Pad: case Scatter: case ScatterElements: case ScatterND: case Trilu:
  case GlobalMaxPool: case MaxPool: case ReduceMax: case ReduceMin: case TopK:
    return true;
  // clang-format on
  default:
    const Traits traits = ops::recordOf(node).traits;
    return traits.has(Trait::Unary) || traits.has(Trait::Broadcasting) || traits.has(Trait::Movement);
  }
}

} // namespace

StepTracker::StepTracker(Model& model) : model_(model) {
  walk(model, [&](Node& node) { nodeInserted(node); });
  model.addListener(*this);
}

StepTracker::~StepTracker() { model_.removeListener(*this); }

void StepTracker::nodeInserted(Node& node) {
  if (isStep(node)) mark(node.input(0), node);
}

void StepTracker::useChanged(Use& use, Value* previous) {
  if (const Node* step = previous ? stepAfter(*previous) : nullptr) mark(use.value(), *step);
}

void StepTracker::mark(const Value* value, const Node& step) {
  llvm::SmallVector<const Value*, 16> pending{value};
  while (!pending.empty()) {
    value = pending.pop_back_val();
    if (!value || stepAfter(*value)) continue;
    if (value->id() >= steps_.size()) steps_.resize(value->id() + 1);
    steps_[value->id()] = &step;

    // A value that enters or leaves a body may be any of those that cross its border.
    const Node* source = value->producer()       ? value->producer()
                         : value->isGraphInput() ? value->graph().owner()
                                                 : nullptr;
    if (!source) continue;
    std::vector<Graph*> bodies = source->subgraphs();
    if (const Function* callee = source->callee()) bodies.push_back(&callee->body());
    for (const Graph* body : bodies)
      pending.append(body->outputs().begin(), body->outputs().end());
    if (!bodies.empty() || passesElementsOn(*source))
      pending.append(source->inputs().begin(), source->inputs().end());
  }
}

} // namespace graft::match

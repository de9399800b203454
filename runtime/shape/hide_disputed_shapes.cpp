// For a few nodes, ONNX's inference gives another size than the runtime's kernel: Resize by 0.7 takes 10 to 6
// in one and to 7 in the other. A model loads in spite of that while the inference cannot see the node's
// operands, and folding may take that cover away. If the inference then fails, such results are covered
// again:
//
//   y = Resize(x, , scales)   becomes   r = Resize(x, , scales)
//                                       y = Reshape(r, Shape(r))
#include "runtime/shape/hide_disputed_shapes.h"

#include "graft/builder.h"
#include "graft/edit.h"
#include "graft/io.h"
#include "graft/pipeline.h"
#include "graft/traversal.h"
#include "runtime/shape/tracker.h"

namespace graft::shape {
namespace {

bool isHidden(const Value& value) {
  for (const Use& use : value.uses()) {
    const Node* user = use.user();
    const Node* target = user && user->is(Op::Reshape) && user->input(1) ? user->input(1)->producer() : user;
    if (!target || !target->is(Op::Shape) || target->input(0) != &value) return false;
  }
  return true;
}

void hide(Value& value) {
  // Of a Squeeze with an empty list even the rank is in dispute, and a Shape of the wrong length fails at run
  // time. The graph contradicts "no axes", so the list can only mean "all", as no list does.
  if (Node& node = *value.producer(); node.is(Op::Squeeze)) {
    node.removeAttribute("axes");
    node.resizeInputs(1);
    return;
  }
  const Builder builder = Builder::after(*value.producer());
  Node& shape = builder.node(Op::Shape, {&value});
  Node& reshape = builder.node(Op::Reshape, {&value, shape.output()});
  value.graph().model().markDerived(*reshape.output(), value);
  for (Use& use : value.uses())
    if (use.user() != &shape && use.user() != &reshape) use.set(reshape.output());
  if (reshape.output()->isGraphOutput()) {
    reshape.output()->takeName(value);
    reshape.output()->notes = value.notes;
    if (value.type()) reshape.output()->setType(*value.type());
  }
  value.setType(std::nullopt);
}

size_t hideDisputedShapes(Model& model, PassContext& /*context*/) {
  Solver& solver = Shapes::of(model).tracker().solver();
  std::vector<Value*> results;
  walk(model, [&](const Node& node) {
    if (node.output()) solver.require(*node.output());
    if (!solver.disputed.contains(&node)) return;
    for (Value* result : node.outputs())
      if (result && !isHidden(*result)) results.push_back(result);
  });
  if (results.empty() || checkWithOnnx(model, /*full=*/true)) return 0;
  for (Value* result : results)
    hide(*result);
  return results.size();
}

} // namespace

PassPtr createHideDisputedShapesPass() {
  return makePass({.name = "hide-disputed-shapes",
                   .summary = "Keeps a size that ONNX's inference gets wrong from stopping the model's load.",
                   .idempotent = true},
                  hideDisputedShapes);
}

} // namespace graft::shape

#include "graft/shape_inference.h"
#include "graft/traversal.h"
#include "runtime/shape/solver.h"
#include "runtime/support/text.h"

namespace graft {

ShapeStepper::ShapeStepper(const Model& model, bool readsInitializers)
    : solver_(std::make_unique<shape::Solver>(model)) {
  solver_->options.readsInitializers = readsInitializers;
}

ShapeStepper::~ShapeStepper() = default;

void ShapeStepper::seed(const Value& value, const Type& type) {
  solver_->assign(value, &solver_->inputFacts(type));
}

void ShapeStepper::seed(const Value& value, const Tensor& tensor) {
  solver_->assign(value, &solver_->store().constant(tensor));
}

Status ShapeStepper::step(const Node& node) {
  const Value* missing = nullptr;
  forEachOperand(node, [&](const Value& operand) {
    if (!missing && !solver_->known(operand) && !operand.constant() && !operand.sparseInitializer())
      missing = &operand;
  });
  if (missing)
    return failure(node.place(),
                   concat("its input ", quote(missing->name()), " has been neither seeded nor computed"));
  // What an earlier step found in a branch may rest on other seeds.
  if (node.is(Op::If))
    for (const Graph* branch : node.subgraphs())
      solver_->inferBody(*branch, {});
  const Verdict verdict = solver_->evaluate(node, shape::Update::Replace);
  solver_->changed.clear();
  return verdict.isContradiction() ? failure(node.place(), verdict.reason) : Status();
}

const Facts* ShapeStepper::facts(const Value& value) const { return solver_->known(value); }

} // namespace graft

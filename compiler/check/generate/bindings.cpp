#include "compiler/check/generate/bindings.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check {

std::optional<Binding> Bindings::evaluate(const sema::Expr& expr, const Frame* frame) const {
  const Needs& needs = subject_.needsOf(expr, frame);
  const auto isUnbound = [&](sema::VariableId variable) { return variables[variable].isUnbound(); };
  if (llvm::any_of(needs.variables, isUnbound)) return std::nullopt;
  return valueIn(frame, expr);
}

Binding Bindings::valueIn(const Frame* frame, const sema::Expr& expr) const {
  interpret::Evaluator evaluator(match_, subject_.linkage, variablesIn(subject_.rule, frame));
  if (frame) {
    for (const auto& [index, argument] : llvm::enumerate(frame->call->operands))
      evaluator[index] = valueIn(frame->outer, *argument);
  } else {
    for (const auto& [index, variable] : llvm::enumerate(subject_.rule.variables))
      if (!variable.definition) evaluator[index] = variables[index];
  }
  return evaluator.evaluate(expr);
}

} // namespace graft::check

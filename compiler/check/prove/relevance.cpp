// Which guards a proof can leave out. Leaving one out only makes the claim stronger.
#include "compiler/check/prove/evaluator.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check::prove {
namespace {

using sema::Builtin;
using sema::Expr;
using Variables = std::span<const sema::Variable>;

const Expr* definitionOf(const Expr& expr, Variables variables) {
  return expr.kind == Expr::Kind::Variable ? variables[expr.variable].definition : nullptr;
}

bool readsUnmodelled(Setting& setting, const Expr& expr, Variables variables) {
  if (const auto known = setting.readsUnmodelled.find(&expr); known != setting.readsUnmodelled.end())
    return known->second;
  using enum Builtin;
  const auto reads = [&](const Expr* part) { return part && readsUnmodelled(setting, *part, variables); };
  const bool found = isCallOf(expr, {Magnitudes, Uses, Users, Producer, IsInput, IsOutput, CannotFail}) ||
                     reads(definitionOf(expr, variables)) || llvm::any_of(expr.children(), reads) ||
                     (expr.kind == Expr::Kind::Call &&
                      (expr.function->isNative() ||
                       readsUnmodelled(setting, *expr.function->body, expr.function->variables)));
  return setting.readsUnmodelled[&expr] = found;
}

} // namespace

bool saysNothing(Setting& setting, const Expr& condition, Variables variables) {
  if (!readsUnmodelled(setting, condition, variables)) return false;
  const auto isSilent = [&](const Expr* part) { return saysNothing(setting, *part, variables); };
  if (isCallOf(condition, {Builtin::And, Builtin::Not})) return llvm::all_of(condition.operands, isSilent);
  if (isCallOf(condition, {Builtin::Or})) return llvm::any_of(condition.operands, isSilent);
  if (const Expr* definition = definitionOf(condition, variables)) return isSilent(definition);
  const sema::Function* function = condition.kind == Expr::Kind::Call ? condition.function : nullptr;
  const auto reads = [&](const Expr* argument) { return readsUnmodelled(setting, *argument, variables); };
  return !function || function->isNative() || llvm::any_of(condition.operands, reads) ||
         saysNothing(setting, *function->body, function->variables);
}

} // namespace graft::check::prove

#include "compiler/sema/insertions.h"

#include "compiler/sema/typing.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace graft::sema {
namespace {

/// The matched variables whose values may flow into `result`.
llvm::DenseSet<VariableId> sourcesOf(const Expr& result, const std::vector<Variable>& variables) {
  llvm::DenseSet<VariableId> sources;
  llvm::DenseSet<const Expr*> visited;
  for (std::vector pending{&result}; !pending.empty();) {
    const Expr* expr = pending.back();
    pending.pop_back();
    const bool holdsValues =
        mentions(expr->type, Type::Kind::Value) || mentions(expr->type, Type::Kind::Operand);
    if (!holdsValues || !visited.insert(expr).second) continue;
    llvm::append_range(pending, expr->children());
    if (expr->kind != Expr::Kind::Variable) continue;
    const Variable& variable = variables[expr->variable];
    if (variable.definition) pending.push_back(variable.definition);
    if (variable.role == Variable::Role::Matched) sources.insert(expr->variable);
  }
  return sources;
}

} // namespace

bool readsTarget(const Expr& target, const Expr& with, const std::vector<Variable>& variables) {
  const llvm::DenseSet<VariableId> operands = sourcesOf(with, variables);
  return llvm::any_of(sourcesOf(target, variables), [&](VariableId name) { return operands.contains(name); });
}

} // namespace graft::sema

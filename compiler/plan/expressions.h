// What both back ends must agree on about expressions.
#pragma once

#include "compiler/sema/program.h"

#include <llvm/ADT/DenseMap.h>

namespace graft::plan {

/// The name of its function in match::builtin.
std::string_view functionNameOf(sema::Builtin builtin);

/// What a Convert expression, or a built-in, needs done to its result at run time, where data carry their own
/// kinds.
struct Conversion {
  bool toInt = false, toFloat = false;
  /// `none` becomes unknown.
  bool required = false;
};
Conversion conversionOf(const sema::Expr& expression);

/// The `let`s that the expressions may read, each after those that it reads.
std::vector<sema::VariableId> letsNeededBy(std::span<const sema::Expr* const> expressions,
                                           std::span<const sema::Variable> variables);

/// For each call of an operator whose result takes the place of a matched one, that matched one. It types the
/// call's numbers when nothing else does.
using ResultTargets = llvm::DenseMap<const sema::Expr*, const sema::Expr*>;
ResultTargets findResultTargets(const sema::Rule& rule);

/// The functions that the program's rules and operators may call, each after those that it calls.
std::vector<const sema::Function*> functionsUsedBy(const sema::Program& program);

/// "(value, [int]) -> bool".
std::string signatureOf(const sema::Function& function);

} // namespace graft::plan

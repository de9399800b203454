// Expressions as C++.
#pragma once

#include "compiler/emit/code.h"
#include "compiler/plan/expressions.h"

namespace graft::emit {

/// What generated code calls the functions and declared operators of one program.
struct Globals {
  llvm::DenseMap<const sema::Function*, std::string> functions;
  llvm::DenseMap<const sema::DeclaredOperator*, std::string> operators;

  /// An expression that converts to a match::Operator.
  std::string operatorFor(const sema::Operator& op) const;
};

/// Writes the expressions of one rule or function.
class ExpressionWriter {
public:
  /// Names the variables, in `names`.
  ExpressionWriter(const Globals& globals, std::span<const sema::Variable> variables, Names& names,
                   const plan::ResultTargets* targets = nullptr);

  const std::string& nameOf(sema::VariableId variable) const { return variableNames_[variable]; }

  /// An expression that converts to a Datum.
  std::string write(const sema::Expr& expression);
  /// One that is a Datum.
  std::string writeDatum(const sema::Expr& expression);
  /// The declaration of a `let`.
  std::string writeLet(sema::VariableId variable);

private:
  std::string writeAll(std::span<const sema::Expr* const> expressions);
  std::string later(const sema::Expr& expression);
  std::string list(const sema::Expr& expression);
  std::string comprehension(const sema::Expr& expression);
  std::string builtin(const sema::Expr& expression);
  std::string call(const sema::Expr& expression);
  std::string build(const sema::Expr& expression);
  std::string graph(const sema::Expr& expression);
  std::string read(sema::VariableId variable) const;

  const Globals& globals_;
  std::span<const sema::Variable> variables_;
  Names& names_;
  const plan::ResultTargets* targets_;
  std::vector<std::string> variableNames_;
  /// Inside a graph, a `let` has been evaluated.
  bool isInGraph_ = false;
};

} // namespace graft::emit

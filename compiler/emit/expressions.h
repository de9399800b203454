// Expressions as C++.
#pragma once

#include "compiler/emit/code.h"
#include "compiler/plan/expressions.h"

namespace graft::emit {

/// What generated code calls the functions and declared operators of one program.
struct Globals {
  llvm::DenseMap<const sema::Function*, std::string> functions;
  llvm::DenseMap<const sema::DeclaredOperator*, std::string> operators;
  /// What `#line` calls each of its files.
  llvm::DenseMap<const SourceFile*, std::string> labels;

  /// An expression that converts to a match::Operator.
  std::string operatorFor(const sema::Operator& op) const;
};

/// Writes the expressions of one rule or function. What builds a node or calls native code becomes a named
/// step, which goes into the Code before the statement that uses it.
class ExpressionWriter {
public:
  /// Names the variables, in `names`.
  ExpressionWriter(Code& code, const Globals& globals, std::span<const sema::Variable> variables,
                   Names& names, const plan::ResultTargets* targets = nullptr);

  const std::string& nameOf(sema::VariableId variable) const { return variableNames_[variable]; }

  /// An expression that converts to a Datum.
  std::string write(const sema::Expr& expression);
  /// One that is a Datum.
  std::string writeDatum(const sema::Expr& expression);
  /// Adds a statement that holds what has been written since the last, and stands for `source`.
  void statement(const sema::Span& source, std::string_view text);
  void writeLet(sema::VariableId variable);
  void writeReturn(const sema::Expr& expression);

private:
  std::string spell(const sema::Expr& expression);
  bool hasSteps(const sema::Expr& expression, std::span<const sema::Variable> variables);
  /// Until it dies, statements go into its own `code`.
  class Block;
  std::string writeAll(std::span<const sema::Expr* const> expressions);
  std::string later(const sema::Expr& expression);
  std::string list(const sema::Expr& expression);
  std::string comprehension(const sema::Expr& expression);
  std::string builtin(const sema::Expr& expression);
  std::string call(const sema::Expr& expression);
  std::string build(const sema::Expr& expression);
  std::string graph(const sema::Expr& expression);
  std::string read(sema::VariableId variable);

  Code* code_;
  const Globals& globals_;
  std::span<const sema::Variable> variables_;
  Names& names_;
  const plan::ResultTargets* targets_;
  std::vector<std::string> variableNames_;
  llvm::DenseMap<const sema::Expr*, bool> hasSteps_;
  /// The `let`s with steps that are read by text that is in no statement yet. A step that is written later
  /// must not overtake them, since the interpreter builds nodes from left to right.
  std::vector<sema::VariableId> pendingLets_;
  /// Inside a graph, a `let` has been evaluated.
  bool isInGraph_ = false;
};

} // namespace graft::emit

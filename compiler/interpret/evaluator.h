// Evaluates expressions, with the built-ins that generated code calls.
#pragma once

#include "compiler/plan/expressions.h"
#include "graft/detail/match.h"
#include "graft/natives.h"

#include <llvm/ADT/SmallVector.h>

#include <deque>

namespace graft::interpret {

using match::Datum;

/// What the native functions and the declared operators of some programs are at run time.
class Linkage {
public:
  Linkage() = default;
  Linkage(const Linkage&) = delete;

  /// Returns an error for each native function that the program calls and `natives` lacks or has under
  /// another signature. A call of such a one is unknown.
  std::vector<Diagnostic> add(const sema::Program& program, const Natives& natives);

  match::Operator operatorOf(const sema::Operator& op) const;
  const match::DeclaredOperator& declarationOf(const sema::DeclaredOperator& declared) const;
  Datum call(match::Match& match, const sema::Function& function, match::Datums arguments) const;

private:
  struct Declaration : match::DeclaredOperator {
    const Linkage* linkage;
    const sema::DeclaredOperator* source;
  };

  std::deque<Declaration> declarations_;
  llvm::DenseMap<const sema::DeclaredOperator*, const Declaration*> operators_;
  llvm::DenseMap<const sema::Function*, Natives::Entry> natives_;
};

Datum datumOf(const sema::Literal& literal);

/// The variables of one rule or one call of a function. They start unbound, which reads as `none`.
class Evaluator {
public:
  /// `match` is a match::Attempt that has begun. There may be more registers than variables.
  Evaluator(match::Match& match, const Linkage& linkage, std::span<const sema::Variable> variables,
            size_t registerCount = 0, const plan::ResultTargets* targets = nullptr)
      : match_(match),
        linkage_(linkage),
        variables_(variables),
        targets_(targets),
        registers_(std::max(registerCount, variables.size())) {}

  /// A `let` keeps its result here. Assign Datum() to have it evaluated anew.
  Datum& operator[](unsigned number) { return registers_[number]; }

  Datum evaluate(const sema::Expr& expression);

  match::Match& match() const { return match_; }
  const Linkage& linkage() const { return linkage_; }
  std::span<const sema::Variable> variables() const { return variables_; }

private:
  using Operands = llvm::SmallVector<Datum, 4>;

  Operands evaluateAll(std::span<const sema::Expr* const> expressions);
  Datum variable(sema::VariableId id);
  Datum list(const sema::Expr& expression);
  void generate(const sema::Expr& comprehension, size_t level, match::ListBuilder& items);
  Datum convert(const sema::Expr& expression, Datum result);
  Datum builtin(const sema::Expr& expression);
  Datum build(const sema::Expr& expression);
  Datum graph(const sema::Expr& expression);

  match::Match& match_;
  const Linkage& linkage_;
  std::span<const sema::Variable> variables_;
  const plan::ResultTargets* targets_;
  llvm::SmallVector<Datum, 48> registers_;
};

} // namespace graft::interpret

// Checks expressions. Null stands for an error, which has been reported.
#pragma once

#include "compiler/sema/body.h"

namespace graft::sema {

class ExpressionChecker {
public:
  using Node = syntax::Node;

  ExpressionChecker(Body& owner, const Scope& names) : body(owner), scope(names) {}

  const Expr* check(const Node& node);
  const Expr* check(const Node& node, const Type& type, std::string_view what) {
    return body.coerce(check(node), type, what);
  }
  /// For a place that wants a list: there an operator's call gives its outputs, `count` of them if that is
  /// not null.
  const Expr* checkOutputs(const Node& node, const Expr* count);
  /// An element of a list or an argument, which may be a Star.
  const Expr* checkElement(const Node& node);
  /// Finds the errors in the arguments of a call that cannot be made.
  std::nullptr_t checkArgumentsOnly(const Node& call);

  Body& body;
  const Scope& scope;

private:
  const Expr* name(const Node& node);
  const Expr* call(const Node& node);
  const Expr* callFunction(const Node& node, Definition& definition);
  const Expr* tuple(const Node& node);
  const Expr* minus(const Node& node);
  const Expr* folded(const Node& node, const Expr* operand);
  const Expr* binary(const Node& node);
  const Expr* arithmetic(const Node& node, const Expr* left, const Expr* right);
  const Expr* coalesce(const Node& node, const Expr* left, const Expr* right);
  const Expr* comparisons(const Node& node);
  const Expr* compare(const Node& comparator, const Expr* left, const Expr* right);
  const Expr* conditional(const Node& node);
  const Expr* index(const Node& node);
  const Expr* slice(const Node& node);
  const Expr* block(const Node& node);
};

/// `wantsAll` asks for a list of the outputs, `count` of them if that is not null.
const Expr* checkConstruction(ExpressionChecker& checker, const Operator& op, const syntax::Node& call,
                              bool wantsAll, const Expr* count);
const Expr* checkBuiltinCall(ExpressionChecker& checker, const BuiltinFunction& function,
                             const syntax::Node& call);

/// The type at which two things are compared, or nothing after an error.
std::optional<Type> comparedType(Body& body, const Type& left, const Type& right, Span span);

} // namespace graft::sema

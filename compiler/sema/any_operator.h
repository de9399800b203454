// `for Op in any`, and the guard `Op in Group`.
#pragma once

#include "compiler/sema/body.h"

namespace graft::sema {

/// Takes any inputs, and gives any outputs.
const OpSchema& anySchema();

/// Gives a variable to each name of a rule's `rows` that stands for any operator.
void declareAnyOperators(Body& body, Scope& scope, std::span<const syntax::Node> rows);
void requireAnyOperatorsMatched(Body& body, const Scope& scope, const Rule& rule);

/// Whether a Comparison starts with an operator from a rule's `for`.
bool testsOperator(const syntax::Node& comparison, const Scope& scope);
/// `Op in Group`, `Op not in [Add, Sub]` or `Op == Add`.
const Expr* checkOperatorTest(Body& body, const Scope& scope, const syntax::Node& comparison);

} // namespace graft::sema

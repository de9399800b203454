// `graph(a, b) { r, s }`, in expressions and in patterns.
#pragma once

#include "compiler/sema/expressions.h"

namespace graft::sema {

const Expr* checkGraph(ExpressionChecker& checker, const syntax::Node& node);

/// A list of values, numbers and Spreads of either, which need not have a type in common.
const Expr* listOfOperands(Body& body, std::span<const Expr* const> elements, Span span,
                           std::string_view what, bool keepsNones = false);

} // namespace graft::sema

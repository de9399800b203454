// `[e for x in xs if c]`, and the same `with acc = first`.
#pragma once

#include "compiler/sema/expressions.h"

namespace graft::sema {

const Expr* checkComprehension(ExpressionChecker& checker, const syntax::Node& node);

} // namespace graft::sema

// Giving names to an expression and to its parts.
#pragma once

#include "compiler/sema/body.h"

namespace graft::sema {

/// Checks a Let and adds its names to `scope`.
void checkLet(Body& body, Scope& scope, const syntax::Node& let);

/// Adds the names that `target` gives to `value`, which may be null. They become variables if `role` is Let.
void bindTarget(Body& body, Scope& scope, const syntax::Node& target, const Expr* value, Variable::Role role);

/// The `count` parts of a tuple or a list. Part number `star` is a list of all that the others leave.
std::optional<std::vector<const Expr*>> unpack(Body& body, const Expr* whole, size_t count,
                                               std::optional<size_t> star, Span span);

} // namespace graft::sema

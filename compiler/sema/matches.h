// Checks a rule's `match` clauses.
#pragma once

#include "compiler/sema/body.h"

namespace graft::sema {

/// Fills in the rule's `matches` and `size`, and adds their names to `scope`. If `needsResult`, gives what a
/// `replace` without `with` replaces.
const Expr* checkMatches(Body& body, Scope& scope, std::span<const syntax::Node* const> clauses,
                         bool needsResult, Rule& rule);

/// Finds the errors in a named pattern that no rule uses.
void checkUnusedPattern(Compilation& compilation, Definition& definition);

} // namespace graft::sema

#pragma once

#include "compiler/sema/body.h"

namespace graft::sema {

/// The module's sets, without the rules that have an error.
std::vector<RuleSet> checkRuleSets(Compilation& compilation, Module& module);

/// Reports a native function that builds nodes in `guard`, which may be null.
void refuseBuilderInGuard(Body& body, const Expr* guard);

} // namespace graft::sema

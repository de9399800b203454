#pragma once

#include "compiler/sema/compilation.h"

namespace graft::sema {

/// The module's sets, without the rules that have an error.
std::vector<RuleSet> checkRuleSets(Compilation& compilation, Module& module);

} // namespace graft::sema

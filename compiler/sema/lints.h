// Warnings about rules that are valid, and surely not what their author meant.
#pragma once

#include "compiler/sema/compilation.h"

namespace graft::sema {

/// About rules that an earlier one always beats, and replacements that their own rule always matches again.
void warnAboutRules(const RuleSet& set, syntax::Messages& messages);

} // namespace graft::sema

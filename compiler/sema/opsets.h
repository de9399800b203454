// At which opsets a rule is active.
#pragma once

#include "compiler/sema/compilation.h"

namespace graft::sema {

/// Narrows `rule.opsets` to those that can express the rule. If none can, reports that at `name`, with the
/// reasons.
void narrowOpsets(Rule& rule, Span name, syntax::Messages& messages);

} // namespace graft::sema

#pragma once

#include "compiler/emit/expressions.h"
#include "compiler/plan/plan.h"

namespace graft::emit {

/// Writes the body of a function `bool (Match& match, Datum root)` that applies the rule.
void writeRuleBody(Code& code, const plan::RulePlan& rule, const Globals& globals);

} // namespace graft::emit

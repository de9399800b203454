// Tells `replace y with f(y)` from other replacements.
#pragma once

#include "compiler/sema/program.h"

namespace graft::sema {

/// Whether a name in `target` may become an operand of `with`. `shape(y)` and its like do not count: they
/// give no value.
bool readsTarget(const Expr& target, const Expr& with, const std::vector<Variable>& variables);

} // namespace graft::sema

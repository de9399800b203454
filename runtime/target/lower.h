#pragma once

#include "runtime/target/search.h"

namespace graft::target {

/// Lowers each illegal node that has a way to legal ones, and leaves the others. Returns the number of
/// rewrites. A node, an operator or a rule that Settings::explain names gets a note on how it was lowered.
size_t lowerIllegalNodes(Model& model, Judge& judge, Search& search, PassContext& context);

} // namespace graft::target

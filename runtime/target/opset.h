// Which opset a model should have for a target.
#pragma once

#include "graft/pass_context.h"
#include "runtime/target/target.h"

namespace graft::target {

/// Without a preference, the nearest opset that the target takes. With one, the search starts at the
/// preferred opset or the model's, whichever is higher, and goes down to the first at which the target avoids
/// the fewest of the model's operators.
int64_t chooseOpset(const Target& target, const Model& model, PassContext& context);

} // namespace graft::target

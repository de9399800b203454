// Tells the user what a conversion has left in the old type, and why.
#pragma once

#include "graft/pass_context.h"
#include "optimizer/precision/flow.h"

namespace graft::precision {

struct Findings {
  /// Descriptions of the masks that were clamped.
  std::vector<std::string> clampedMasks;
  /// The values that are too large for the new type.
  std::vector<Value*> large;
};

/// Call it before the units are converted.
void summarize(const Flow& flow, const Findings& findings, const PassContext& context);

} // namespace graft::precision

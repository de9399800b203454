#pragma once

#include "optimizer/precision/flow.h"

namespace graft::precision {

/// Keeps further units in the old type where that saves Casts, but no product and nothing that reads weights.
/// Of the choices with the fewest Casts, it takes the one that converts most. The Casts at the model's inputs
/// and outputs do not count, or a model without weights would not be converted at all.
void minimizeCasts(Flow& flow);

} // namespace graft::precision

// What would overflow, vanish or lose too many digits in a narrower float.
#pragma once

#include "optimizer/precision/activations.h"
#include "optimizer/precision/flow.h"

namespace graft::precision {

/// Keeps squares, long sums, exponentials and epsilons, and what follows them until they have scaled the
/// data. Sums and exponentials that have a peak are left to keepOutOfRange().
void keepStatistics(Flow& flow, const Peaks& peaks);

/// Keeps arithmetic on counts, and that which leads to an angle, a coordinate or an index.
void keepPositions(Flow& flow);

/// Keeps what reads or gives numbers beyond the new type's range. A value without a peak is estimated from
/// the constants that lead to it. Returns the values that are too large.
std::vector<Value*> keepOutOfRange(Flow& flow, const Peaks& peaks);

} // namespace graft::precision

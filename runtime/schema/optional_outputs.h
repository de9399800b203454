#pragma once

#include "graft/schema.h"

namespace graft {

/// Whether a node may leave out its output `position` and still compute the same for the others. That an
/// output is optional does not say so: BatchNormalization trains if it has more than one.
bool isDroppableOutput(Op op, size_t position);

} // namespace graft

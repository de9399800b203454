#pragma once

#include "graft/pass.h"

namespace graft::standard {

/// An initializer that is also an input may be overridden, so it is no constant. This pass says so in a note
/// if `simplifications`, which must have nothing left to do, would find something once it is. The model stays
/// as it is.
PassPtr noteOverridableWeights(std::vector<PassPtr> simplifications);

} // namespace graft::standard

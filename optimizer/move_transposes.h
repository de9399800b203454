#pragma once

#include "graft/pass.h"

namespace graft::standard {

/// `move-transposes`: the part of `optimize-layout` that serves every runtime. It removes the Transposes that
/// a channels-last export has around each convolution.
PassPtr createMoveTransposesPass();

} // namespace graft::standard

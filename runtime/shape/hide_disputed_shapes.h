#pragma once

#include "graft/pass.h"

namespace graft::shape {

/// `hide-disputed-shapes`.
PassPtr createHideDisputedShapesPass();

} // namespace graft::shape

#pragma once

#include "graft/pass.h"

namespace graft::fold {

/// `fold-constants`: replaces nodes over constants, and Shape and Size of static dims, by their results, and
/// an If whose condition is constant by its branch. The model grows by at most Settings::maxFoldGrowth.
PassPtr createFoldConstantsPass();

} // namespace graft::fold

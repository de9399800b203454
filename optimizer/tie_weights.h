#pragma once

#include "graft/pass.h"

namespace graft::standard {

/// `tie-weights`: a large matrix that is another's transpose, and that only products read, becomes a
/// Transpose of that one. Runtimes fold it as they load the model.
PassPtr createTieWeightsPass();

} // namespace graft::standard

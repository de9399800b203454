// Frees a batch that the export fixed.
#pragma once

#include "graft/pass_registry.h"
#include "optimizer/batch/batch.h"

namespace graft::batch {

inline constexpr std::string_view passName = "free-batch";

/// The inputs of `batch` exist, and have its size on their axes.
PassPtr createPass(Batch batch);

PassRegistration registration();

} // namespace graft::batch

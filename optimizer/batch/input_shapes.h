// `--input-shape`, where a dim that it opens may be a batch.
#pragma once

#include "graft/model.h"
#include "graft/pass_context.h"

namespace graft::batch {

/// As specializeInputs(), but a fixed batch that is opened is freed inside the graph too.
Status changeInputShapes(std::unique_ptr<Model>& model, std::span<const std::string> inputShapes,
                         std::span<const std::string> dims, PassContext& context);

} // namespace graft::batch

// `--take`: keeps a part of an output, and computes no more than that part needs.
#pragma once

#include "graft/pass_registry.h"

namespace graft::take {

/// Runs the pass, if there is any part. Each is written like `logits[:, -1:]`.
Status takeParts(std::unique_ptr<Model>& model, std::span<const std::string> parts, PassContext& context);

PassRegistration registration();

} // namespace graft::take

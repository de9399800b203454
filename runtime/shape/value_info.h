// Whether inference believes value_info where it can derive no rank or no element type.
#pragma once

#include "graft/pass.h"

namespace graft::shape {

bool usesValueInfo(const Model& model);

/// Runs `pass` while that holds, for the model and its clones.
PassPtr usingValueInfo(PassPtr pass);

} // namespace graft::shape

#pragma once

#include "graft/model.h"

namespace graft::standard {

/// The oldest IR version that has all that the model uses. It is at least 4: before that, every weight had to
/// be listed among the inputs.
int64_t leastIrVersionOf(const Model& model);

} // namespace graft::standard

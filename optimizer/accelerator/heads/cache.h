#pragma once

#include "graft/model.h"

namespace graft::llm {

/// Changes the inputs and outputs that hold keys and values from [batch, heads, …] to [heads, batch, …], and
/// transposes each. They are found by dataflow, in a model in canonical form. Fails, with nothing
/// changed, if there are none. Returns their number.
Result<size_t> permuteCaches(Model& model);

} // namespace graft::llm

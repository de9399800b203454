// How `--verify` sees past a change of types.
#pragma once

#include "optimizer/precision/interface.h"

namespace graft::precision {

/// Has `--verify` compare the model behind the `original` interface. `floats` is the new float type, if any.
void recordConversion(Model& model, Interface original, ElementType floats, bool narrowsIntegers);

} // namespace graft::precision

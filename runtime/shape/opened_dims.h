#pragma once

#include "graft/model.h"

#include <llvm/ADT/MapVector.h>

namespace graft::shape {

using InputTypes = llvm::MapVector<Value*, Type>;

/// Fails, at the node, if `types` open a dim that the model's inputs fix and that the graph has fixed inside
/// too, as in Reshape(x, [1,2,4]).
Status checkOpenedDims(const Model& model, InputTypes types);

} // namespace graft::shape

// What the user, the quantization and the target say of each unit's type. They come before numerics.
#pragma once

#include "optimizer/precision/flow.h"

namespace graft::precision {

/// Refuses a name that is no operator, and no node or result of one in the model.
Status checkNames(const Model& model, std::span<const std::string> names);
/// Keeps the nodes that are named, with their subgraphs and the functions that they call.
void keepNamed(Flow& flow, std::span<const std::string> names);

/// Keeps what lies between a DequantizeLinear and a QuantizeLinear, and what has an encoding.
void keepQuantized(Flow& flow);

/// Keeps what the model's target takes only in the old type, and forces what it takes only in the new.
void applyTarget(Flow& flow);

} // namespace graft::precision

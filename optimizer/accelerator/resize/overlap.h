// How a model and its resized form can be compared, though they take tensors of different sizes.
#pragma once

#include "optimizer/accelerator/resize/resize.h"

namespace graft::llm::resize {

/// Makes either of the two models take and give only the tokens and the past that both have room for. The
/// rest of its sequence and cache is padding that the mask hides, so both should then compute the same. The
/// mask is no input any more, and an output that padding would reach is dropped.
///
/// Fails, with the reason, if padding cannot be hidden from the model.
Status restrictToOverlap(Model& model, const Findings& findings);

} // namespace graft::llm::resize

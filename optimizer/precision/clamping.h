// Constants that are huge only to say "never" or "to the end", so that a smaller number says the same.
#pragma once

#include "optimizer/precision/flow.h"

namespace graft::precision {

/// The magnitude of BERT's mask, the mildest in use.
constexpr double mildestMask = 1e4;

/// What a mask is clamped to. It is less than half the largest number, so that two masks and a score add up
/// to a finite number.
double maskLimitOf(ElementType type);

/// Marks the constants whose large numbers end up only in a Softmax or the like, and clamps those that do not
/// fit. Returns their descriptions.
Result<std::vector<std::string>> clampMasks(Flow& flow);

/// Puts a Max behind each float input that is only added to the scores of a Softmax or the like, since
/// callers fill such a mask with the lowest float. Returns their descriptions.
std::vector<std::string> clampMaskInputs(Model& model, ElementType type);

/// Clamps the int64 constants that end up only as the bounds of Slices. Any other that does not fit in int32
/// is an error.
Status clampSliceBounds(Flow& flow);

} // namespace graft::precision

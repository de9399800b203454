// Resamples a tensor, one axis at a time.
#pragma once

#include "runtime/fold/evaluation.h"

namespace graft::ops {

struct ResampledAxis {
  int64_t from, to;
  /// Need not be `to / from`, since `to` is rounded.
  double scale = 1;
  /// The region of interest, as fractions of the axis.
  double start = 0, end = 1;
};

/// The fields have the names and values of Resize's attributes.
struct Interpolation {
  std::string_view mode, coordinateTransformation, nearestMode;
  double cubicCoefficient, extrapolationValue;
  bool antialiases, excludesOutside;
};

/// Gives the first input, resampled. False where the result depends on whether coordinates are computed in
/// float or in double, or on how an integer is rounded.
bool interpolate(fold::Evaluation& call, const Interpolation& how, std::span<const ResampledAxis> axes);

} // namespace graft::ops

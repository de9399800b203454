// Whether two results are equal in the sense that a rule's precision gives to it.
#pragma once

#include "graft/verify.h"

namespace graft::check {

struct Leeway {
  /// Floats are compared by their bits, except for those of NaN.
  bool isExact = false;
  bool ignoresSignOfZero = false;
  /// The least relative error that floats may have, whatever their type.
  double relative = 0;
  /// What any element may be off by beyond that, an integer too.
  double absolute = 0;
  /// NaN and the two infinities stand for one another.
  bool mergesNonFinite = false;
  /// An element that is not finite on either side does not count.
  bool ignoresNonFinite = false;
  /// Only types and shapes count.
  bool ignoresElements = false;
  /// What each element may be off by beyond that: a list for each tensor of the results. May be empty.
  std::vector<std::vector<double>> slack;
};

/// The relative error that a few roundings add up to; 0 if the type is not a float.
double roundingOf(ElementType type);

/// The first difference, in words, or "".
std::string disagreement(std::span<const Datum> before, std::span<const Datum> after, const Leeway& leeway);

} // namespace graft::check

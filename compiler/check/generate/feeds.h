#pragma once

#include "compiler/check/generate/instance.h"
#include "graft/verify.h"

namespace graft::check {

struct FeedOptions {
  /// NaN and infinities.
  bool nonFinite = true;
  /// Numbers near the limits of their types.
  bool extremeFloats = false, extremeIntegers = false;
  /// Large arguments for Exp and its kin.
  bool largeFloats = false;
  /// Only numbers of modest size.
  bool tame = false;
  /// Whether a symbolic dim may be 0.
  bool empty = true;
};

/// Inputs of each flavor, the plainest first, and then at other sizes of the symbolic dims. The instance need
/// not be valid at those.
std::vector<Feed> feedsFor(const Instance& instance, const FeedOptions& options);

} // namespace graft::check

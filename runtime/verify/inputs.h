// Makes up inputs for a model.
#pragma once

#include "graft/verify.h"

#include <map>

namespace graft::verification {

struct InputPlan {
  uint64_t seed = 0;
  /// The size of each symbolic dim that `sizes` does not name; nothing gives each name a small size of its
  /// own.
  std::optional<int64_t> defaultSize;
  std::map<std::string, int64_t, std::less<>> sizes;
  /// Whether inputs that have a default get data too.
  bool overrideDefaults = false;
};

/// Floats are normal, masks are ones and zeros, and integers that index something stay within it. A dim whose
/// name is a sum or product of other dims' names gets that size. Fails for an input without a usable type.
Result<Feed> generateFeed(const Model& model, const InputPlan& plan = {});

} // namespace graft::verification

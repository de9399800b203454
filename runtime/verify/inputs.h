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
  /// Keeps integers of unknown purpose to 0 and 1, which most uses accept.
  bool cautious = false;
  /// Another model that the feed must suit: its fixed sizes are used, and only defaults of both are
  /// overridden.
  const Model* partner = nullptr;
};

/// Floats are normal, masks are ones and zeros, and integers that index something stay within it. A dim whose
/// name is a sum or product of other dims' names gets that size. Fails for an input without a usable type.
Result<Feed> generateFeed(const Model& model, const InputPlan& plan = {});

/// Plans to try in turn, the most telling first. Exporters leave relations between dims unsaid, so a model
/// may run on only some of them.
std::vector<InputPlan> inputPlans(const Model& model, uint64_t seed);

} // namespace graft::verification

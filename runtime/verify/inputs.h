// Makes up inputs for a model.
#pragma once

#include "graft/verify.h"
#include "runtime/verify/sizes.h"

namespace graft::verification {

struct InputPlan {
  /// For integers that are neither masks, indices nor divisors.
  enum class Integers : uint8_t {
    /// 0 and 1, which most uses accept.
    Cautious,
    /// The whole range of a type of 8 bits or fewer, and small numbers otherwise.
    Usual,
    /// The whole range of any type, unless they may become a size or a position.
    Extreme,
  };

  uint64_t seed = 0;
  Sizes sizes;
  Integers integers = Integers::Usual;
  /// Floats are from 0 to 1, as a logarithm needs, and not normal.
  bool isPositive = false;
  /// Masks hide the first tokens of a row, so that some queries see no key. Otherwise they hide random ones,
  /// but never the first.
  bool padsLeft = false;
};

/// Fails for an input without a usable type, and if the feed would be too large.
Result<Feed> generateFeed(const Signature& signature, const InputPlan& plan);

} // namespace graft::verification

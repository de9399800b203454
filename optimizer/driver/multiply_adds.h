// The multiply-adds of one run of a model.
#pragma once

#include "graft/model.h"

namespace graft::driver {

struct MultiplyAdds {
  /// Digits, or a formula over the inputs' dims that holds where no tensor is empty.
  std::string formula = "0";
  std::optional<int64_t> number = 0;
  /// The nodes that it leaves out, because their operator, a size or a number of iterations is not known.
  size_t uncountedNodes = 0;

  friend bool operator==(const MultiplyAdds&, const MultiplyAdds&) = default;
};

/// An If counts as its costlier branch, and a Loop as if it ran to its limit. With `sharesFacts`, it reads
/// the model's own Shapes: that is free once passes have inferred them, but before it would change the order
/// in which they do.
MultiplyAdds countMultiplyAdds(const Model& model, bool sharesFacts = false);

} // namespace graft::driver

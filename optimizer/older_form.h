// One node, as an older opset writes it.
#pragma once

#include "optimizer/conversion.h"

namespace graft::standard {

struct OlderForm {
  /// Nothing if the node can stay as it is.
  std::optional<Conversion> conversion;
  /// The form means the same only while these sizes are not 0.
  std::vector<std::string> nonzeroSizes;
  /// And only while this value holds no negative index.
  const Value* nonnegativeIndices = nullptr;
};

/// The single node that computes at `opset` what `node` does now. A failure has no place, and says why there
/// is none. `node` may be a draft, and the model is not changed.
Result<OlderForm> olderFormOf(Node& node, int64_t opset);

} // namespace graft::standard

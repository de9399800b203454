// A part of an output, written as in NumPy: `logits[:, -1:]`, `hidden[:, 0]`, `scores[..., :10]`.
#pragma once

#include "graft/model.h"

namespace graft::take {

struct Selection {
  /// What is kept of one axis, in the bounds of a Slice.
  struct Range {
    int64_t axis, begin, end;
    /// It was written as one index, so the axis goes.
    bool dropsAxis;
  };

  /// The position among the model's outputs.
  size_t output = 0;
  /// None keeps its whole axis, unless it drops it.
  std::vector<Range> ranges;
};

/// Reads `text`, and holds it against the outputs of `model`.
Result<Selection> readSelection(std::string_view text, Model& model);

} // namespace graft::take

// Where a model's inputs hold a batch of fixed size.
#pragma once

#include "graft/type.h"

namespace graft::batch {

struct Batch {
  struct Input {
    std::string name;
    int64_t axis = 0;
  };

  /// The size that the model has fixed.
  int64_t size = 1;
  /// What the freed dims are to be called. May be empty.
  std::string name;
  /// At least one, and none twice.
  std::vector<Input> inputs;
};

/// For each output of a model, the axis that holds the batch. Nothing for one that does not depend on it.
using OutputAxes = std::vector<std::optional<int64_t>>;

} // namespace graft::batch

// Times two models in ONNX Runtime, with its optimizations on and on one thread.
#pragma once

#include "graft/verify.h"

namespace graft::verification {

struct TimingOptions {
  /// Without one, inputs are generated: a batch of 1, and 128 for other open dims if the model runs on that.
  std::optional<Feed> feed;
  uint64_t seed = 0;
  /// Sizes for generated inputs, as in "seq=1". The models keep their open dims.
  std::vector<std::string> dims;
  /// What the report calls the models.
  std::string firstName, secondName;
};

/// A few lines with each model's CPU time for one run, their ratio, and the spread of the three. The models
/// take turns, in a child process.
Result<std::string> reportLatency(const Model& first, const Model& second, const TimingOptions& options);

} // namespace graft::verification

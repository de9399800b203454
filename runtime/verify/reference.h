// A model's results on some inputs, kept so that several other models can be held against them.
#pragma once

#include "graft/verify.h"

namespace graft::verification {

class Reference {
public:
  /// Runs `model`, which must outlive this. Generated inputs suit `partner` too.
  Reference(const Model& model, const Model& partner, const CompareOptions& options);

  Comparison compare(const Model& other) const;

private:
  struct Sample {
    Feed feed;
    std::vector<Datum> outputs;
  };
  Status record(const Model& partner, const CompareOptions& options);
  void compareOutputs(const Sample& sample, std::span<const Datum> outputs, Comparison& comparison) const;

  const Model& model_;
  Tolerance tolerance_;
  std::vector<Sample> samples_;
  Status recording_;
};

} // namespace graft::verification

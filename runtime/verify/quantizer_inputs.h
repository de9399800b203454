// One element that lands on the next quantization step tips others in the next layer, until a deep model's
// results differ by as much as a real fault would make them. Giving the quantizers of two models the very
// same numbers, wherever those agree within the tolerance, takes this out of the comparison.
#pragma once

#include "runtime/ort/session.h"

#include <map>

namespace graft::verification {

bool isQuantizer(const Node& node);

/// Whether `second` has quantizers, and each has one in `first` with the same result name and parameters.
bool sharesQuantizers(const Model& first, const Model& second);

/// What the quantizers of the first model were given in one run, by the names of their results.
class QuantizerInputs {
public:
  void record(const std::string& name, const Tensor& input) { inputs_[name].push_back(input); }
  /// The recorded input that `input` agrees with, or else itself.
  Tensor snap(const std::string& name, const Tensor& input) const;

private:
  /// A quantizer in a loop has several.
  std::map<std::string, std::vector<Tensor>> inputs_;
};

/// A copy of a model whose quantizers read what `inputs`, which must outlive it, snaps their inputs to.
ort::Session snappingSession(const Model& model, const QuantizerInputs& inputs);

} // namespace graft::verification

// What rounding does to a model's outputs: the types that it computes in, and how far noise moves them.
#pragma once

#include "runtime/verify/quantizer_inputs.h"

namespace graft::verification {

/// For each output, the default relative tolerance of the narrowest float type that is computed in on the way
/// to it; 0 if there is none. This attaches Shapes to the model.
std::vector<double> narrowestTolerances(const Model& model);

/// A copy of a model that can round its results differently. In it, a query whose keys are all masked gives
/// zeros and not NaN.
class NoisyModel {
public:
  /// How a tensor may be off.
  enum class Site : uint8_t;

  explicit NoisyModel(const Model& model);
  NoisyModel(const NoisyModel&) = delete;

  /// Round 0 has no noise, and each other round its own. With `snapped`, round 0 records the inputs of the
  /// quantizers there, and the others snap theirs to them.
  const ort::Session& session(unsigned round, QuantizerInputs* snapped);
  /// Whether a run of the latest round met such a query.
  bool metMaskedQuery() const { return metMaskedQuery_; }

private:
  struct Tap {
    Site site;
    /// The name of the result of the quantizer that reads it, if one does.
    std::string quantizer;
  };

  std::unique_ptr<Model> withTaps(const Model& model);
  Tensor pass(const Tap& tap, const Tensor& tensor);
  Tensor disturb(Site site, const Tensor& tensor);

  std::vector<Tap> taps_;
  QuantizerInputs* snapped_ = nullptr;
  unsigned round_ = 0;
  bool metMaskedQuery_ = false;
  ort::Session session_;
};

/// How far each element of one output has moved in noisy runs.
class Spread {
public:
  void widen(const Datum& plain, const Datum& noisy);
  /// Whether neither the largest nor the sum of the errors that are beyond `tolerance` is more than a few
  /// times that of the moves. The sum tells a few quantization steps from a step everywhere.
  bool explains(const Datum& expected, const Datum& actual, const Tolerance& tolerance) const;
  /// The largest finite move.
  double largest() const;

private:
  /// Over all the output's tensors. A move to or from NaN or infinity is kept apart from the finite ones.
  std::vector<double> moves_;
  std::vector<bool> isUnstable_;
};

} // namespace graft::verification

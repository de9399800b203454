// A model's results on some inputs, kept so that several other models can be held against them.
#pragma once

#include "runtime/ort/sandbox.h"
#include "runtime/verify/sensitivity.h"

namespace graft::verification {

class Reference {
public:
  /// Runs `model`, which must outlive this. Generated inputs suit `partner` too.
  Reference(const Model& model, const Model& partner, const CompareOptions& options, ort::Sandbox& sandbox);

  /// Stops after the first run in which the results differ.
  Comparison compare(const Model& other);

private:
  struct Sample {
    Feed feed;
    std::vector<Datum> outputs;
  };
  /// What the noisy model shows of a sample in which some output is beyond its tolerance.
  struct Inquiry {
    const Feed& feed;
    std::vector<Datum> expected;
    /// Whether quantizers are snapped to `quantizerInputs_`.
    bool snaps = false;
    /// The outputs with zeros for queries whose keys are all masked; empty if there is no such query.
    std::vector<Datum> zeroed;
    std::vector<Spread> spreads;
    unsigned noisyRuns = 0;
  };

  Status record(const Model& partner, const CompareOptions& options);
  ort::Run load(std::optional<ort::Session>& session, const Model& model);
  ort::Run run(const ort::Session& session, const Feed& feed);
  ort::Run runNoisy(const Inquiry& inquiry);
  ort::Run runSnapped(const Model& other, const Feed& feed);
  bool widenSpreads(Inquiry& inquiry);
  Tolerance toleranceFor(size_t position, const Datum& expected) const;
  void excuse(Inquiry& inquiry, size_t position, const Datum& actual, OutputComparison& output);
  void compareOutputs(const Sample& sample, const Model& other, std::vector<Datum> actual,
                      std::span<OutputComparison> outputs);

  const Model& model_;
  ort::Sandbox& sandbox_;
  Tolerance tolerance_;
  std::vector<double> narrowest_;
  std::optional<NoisyModel> noisy_;
  QuantizerInputs quantizerInputs_;
  /// Of the model that is being compared, once it is needed.
  std::optional<ort::Session> snapping_;
  std::vector<Sample> samples_;
  Status recording_;
};

} // namespace graft::verification

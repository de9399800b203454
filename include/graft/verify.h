// Runs two models in ONNX Runtime, with its optimizations off, and compares their results.
#pragma once

#include "graft/model.h"

namespace graft {

/// What a running model takes or gives.
struct Datum {
  /// None is an optional that holds nothing; one that holds something is given as its contents.
  enum class Kind : uint8_t { None, Tensor, Sequence };

  Datum() = default;
  Datum(Tensor tensor) : kind(Kind::Tensor), tensors{std::move(tensor)} {}
  static Datum sequence(std::vector<Tensor> elements);

  const Tensor& tensor() const { return tensors.front(); }

  Kind kind = Kind::None;
  std::vector<Tensor> tensors;
};

struct NamedDatum {
  std::string name;
  Datum datum;
};

/// The inputs of one run.
using Feed = std::vector<NamedDatum>;

/// Floats agree if |a - b| <= absolute + relative * |a|, and other types if they are equal. What is not set
/// depends on the narrowest type on the way to the output and, for `absolute`, on its largest number. If
/// neither is set, errors also pass that are like those which other rounding causes in the first model.
struct Tolerance {
  std::optional<double> relative, absolute;
};

struct CompareOptions {
  /// Without any, inputs are generated at several sizes.
  std::vector<Feed> feeds;
  uint64_t seed = 0;
  Tolerance tolerance;
};

struct OutputComparison {
  std::string name;
  /// The largest absolute difference over all runs.
  double largestError = 0;
  /// How it first failed to agree; empty if it always did.
  std::string mismatch;
  /// It depends on random numbers, so only its type and rank were compared.
  bool random = false;
  /// How far other rounding moves it in the first model. It is measured only if the tolerance is exceeded.
  double sensitivity = 0;
};

struct Comparison {
  enum class Verdict : uint8_t {
    Same,
    /// An output or the interface differs, or the second model fails where the first runs.
    Different,
    /// Nothing is known: ONNX Runtime is missing, cannot run these models or crashes, or the first fails on
    /// every input.
    NotRun,
  };
  Verdict verdict = Verdict::NotRun;
  /// Why the verdict is not Same.
  std::string reason;
  /// The feeds on which both models ran.
  size_t runs = 0;
  std::vector<OutputComparison> outputs;
};

/// `second` may have narrower inputs than `first`, such as a fixed size for a symbolic dim. The models run in
/// a child process.
Comparison compareModels(const Model& first, const Model& second, const CompareOptions& options = {});

/// Reads an .npz file, an ONNX test_data_set folder, or a folder of those. In an .npz, a key is an input's
/// name, or "SET/name" to hold several feeds.
Result<std::vector<Feed>> loadFeeds(const std::string& path, const Model& model);

} // namespace graft

// Runs a model in ONNX Runtime, on one thread.
//
// The library is loaded on first use: from $GRAFT_ONNXRUNTIME, beside libgraft.so, where the build found it,
// or on the loader's path.
#pragma once

#include "graft/builder.h"
#include "graft/verify.h"

#include <functional>

namespace graft::ort {

/// Success if ONNX Runtime is there; otherwise where it was looked for and how to supply it.
Status availability();
/// As in "1.26.0". It must be there.
std::string_view release();

struct Run {
  enum class Outcome : uint8_t {
    Done,
    /// ONNX Runtime is missing, or lacks a kernel, an opset or a type. This says nothing about the model.
    Unsupported,
    /// The model is invalid, or fails on these inputs.
    Failed,
  };
  Outcome outcome = Outcome::Done;
  /// Why it is not Done.
  std::string message;
  /// In the order of the graph's outputs.
  std::vector<Datum> outputs;
  /// Without the time to copy inputs and outputs.
  double cpuSeconds = 0;

  explicit operator bool() const { return outcome == Outcome::Done; }
};

/// Sees a tensor in the middle of a run, and returns one of the same type and shape to go on with.
using Tap = std::function<Tensor(int64_t tag, const Tensor&)>;

/// A new node whose result is what the session's tap makes of `value`.
Value& insertTap(Builder place, Value& value, int64_t tag);

class Session {
public:
  enum class Mode : uint8_t {
    /// The nodes run as they are written.
    Plain,
    /// With the runtime's own optimizations and memory planning, as in production.
    Optimized,
  };

  /// Keeps no reference to the model. One that is too new for ONNX Runtime is presented as older if none of
  /// its operators differs. Outputs need no declared type.
  explicit Session(const Model& model, Tap tap = {}, Mode mode = Mode::Plain);
  Session(Session&&) noexcept;
  ~Session();

  /// How loading went. If it did not, every run gives the same.
  const Run& loading() const;
  /// Entries of `feed` that are not inputs of the model are ignored.
  Run run(const Feed& feed = {}) const;

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace graft::ort

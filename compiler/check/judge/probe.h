// Looks inside a run, to tell a rule's fault from what rounding or ONNX Runtime explains.
#pragma once

#include "compiler/check/judge/numerics.h"
#include "runtime/ort/session.h"

#include <llvm/ADT/DenseMap.h>

namespace graft::check {

/// A copy of a model that shows the result of every node, and can add noise to those that are rounded.
class Probe {
public:
  /// The model must outlive the probe.
  explicit Probe(const Model& model);

  /// Runs without noise. The other functions are about this run.
  bool observe(const Feed& feed);

  /// No tensor for null, or for a value that is none.
  Tensor tensorOf(const Value* value) const;
  /// Whether a node's result is not specified, or has another shape than ONNX says.
  bool isUnreliable() const;
  bool hasOverflow(std::optional<Op> apartFrom = std::nullopt) const;
  bool hasUnderflow() const;
  /// For each element of each of the outputs' tensors, how far it moves when results are rounded differently.
  std::vector<std::vector<double>> spread() const;

private:
  struct Noise {
    const Value* result;
    std::string input;
  };

  std::unique_ptr<Model> instrumented();
  ort::Run run(FunctionRef<Tensor(const Value&)> noiseFor) const;
  Tensor noiseFor(const Value& result, FunctionRef<double()> draw) const;
  std::vector<Tensor> tensorsOf(std::span<Value* const> values) const;
  bool anyNode(FunctionRef<bool(const Operands&)> holds) const;
  bool hasStrayShape() const;

  const Model& model_;
  /// In the order of the copy's outputs.
  std::vector<const Value*> shown_;
  std::vector<Noise> noises_;
  llvm::DenseMap<const Value*, ElementType> types_;
  ort::Session session_;
  Feed feed_;
  llvm::DenseMap<const Value*, Datum> observed_;
};

} // namespace graft::check

// A TopK that chooses experts, and what follows from its choices.
//
// Exporters spell "the tokens that chose expert 3" in many ways: by Equal or OneHot, NonZero, Split or Slice,
// GatherND or arithmetic on flat indices. Rather than know each, the router runs that part of the graph on
// trial choices: for each expert one in which every token chooses it and its neighbours, and some mixed ones.
#pragma once

#include "optimizer/accelerator/emitter.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace graft::llm::experts {

class Router {
public:
  /// Its sizes must be known; see hasFixedSizes().
  explicit Router(Node& topK);
  static bool hasFixedSizes(const Node& topK);

  Node& topK() const { return topK_; }
  int64_t tokenCount() const { return tokenCount_; }
  int64_t expertCount() const { return expertCount_; }
  /// The experts that each token chooses.
  int64_t slotCount() const { return slotCount_; }

  /// In trial n, for n below expertCount(), every token chooses the experts from n on.
  size_t trialCount() const { return choices_.size(); }
  /// Token by token, and slot by slot.
  const Ints& choices(size_t trial) const { return choices_[trial]; }
  bool chose(size_t trial, int64_t token, int64_t expert) const;

  /// What a value holds in a trial, with arbitrary positive numbers for the scores and any other data. No
  /// tensor if it cannot be computed, or if it is an index or a condition that depends on such data.
  Tensor evaluate(size_t trial, const Value& value) { return compute(trial, value, 0).tensor; }
  /// Whether the trials have shown that a value follows from the choices, and from no score or other data.
  bool followsFromChoices(const Value& value) const;
  std::optional<Ints> sizes(size_t trial, const Value& value) const;

  /// Whether it follows from the TopK without a product of matrices, or a weighted result, in between.
  bool isRouted(const Value& value) const { return routed_.contains(&value); }
  void addRouted(const Value& value) { routed_.insert(&value); }

  Shapes& shapes;

private:
  struct Outcome {
    Tensor tensor;
    bool isArbitrary = false;
  };
  Outcome compute(size_t trial, const Value& value, int depth);
  Outcome computeAnew(size_t trial, const Value& value, int depth);
  Outcome run(size_t trial, const Value& value, int depth);

  Node& topK_;
  int64_t tokenCount_, expertCount_, slotCount_;
  std::vector<Ints> choices_;
  llvm::DenseSet<const Value*> routed_;
  llvm::DenseMap<std::pair<size_t, const Value*>, Outcome> outcomes_;
  /// The sizes that depend on the choices, as far as they have been seen.
  std::vector<std::vector<std::pair<Dim, int64_t>>> seenSizes_;
};

/// Whether a value is computed from constants alone, as a dequantized weight is.
bool isBaked(const Value& value, int depth = 0);
bool holdsOnlyZeros(const Value& value, int depth = 0);

} // namespace graft::llm::experts

// How the tensors of one element type flow through a model, and which of them must change type together.
//
// Control flow and calls are flattened away: to an analysis, a Loop's state or a function's parameter is just
// one more unit that reads some values and gives others.
#pragma once

#include "graft/model.h"

#include <llvm/ADT/SmallVector.h>

namespace graft::precision {

/// Why something stays in the old type.
enum class Reason : uint8_t {
  None,
  Named,
  Schema,
  Opaque,
  Quantized,
  Target,
  Statistic,
  Position,
  Range,
  Measured,
  FewerCasts,
};

/// A node's input, a graph's output, or the `value` of a ConstantOfShape, for which a draft constant stands.
struct Operand {
  static constexpr size_t fill = SIZE_MAX;

  const Tensor* constant() const { return value->constant(); }
  void set(Value& replacement);

  Value* value = nullptr;
  Graph* graph = nullptr;
  /// Null for an output of `graph`.
  Node* user = nullptr;
  size_t index = 0;
  /// Of a constant that is to be narrowed: its largest finite magnitude.
  double largest = 0;
  /// It is a constant whose large numbers only hide elements.
  bool isMask = false;
};

/// Operands and results, all of the old type, that are converted together or not at all.
struct Unit {
  enum class Kind : uint8_t {
    Computation,
    /// A Cast, Shape or Size. It takes its operand in either type.
    Reader,
    /// It hands values into or out of a subgraph or a function.
    Port,
    /// An output of the model.
    Output,
  };

  bool is(Op op) const { return kind != Kind::Port && node && node->is(op); }
  bool converts() const { return kept == Reason::None && kind != Kind::Output; }
  /// Whether its type is of any consequence.
  bool hasChoice() const { return kind != Kind::Output && (kind != Kind::Reader || !results.empty()); }
  /// The first reason counts.
  void keep(Reason reason);

  Kind kind = Kind::Computation;
  /// Of a port, the control flow node or one of the calls. Null for an output.
  Node* node = nullptr;
  llvm::SmallVector<Operand, 2> operands;
  llvm::SmallVector<Value*, 1> results;
  Reason kept = Reason::None;
  /// The target takes it only in the new type; `isAtRisk` if it would have been kept otherwise.
  bool isForced = false, isAtRisk = false;
};

struct Flow {
  /// What ONNX does not allow in `to` is kept already. Functions that nothing calls are left out.
  Flow(Model& model, ElementType from, ElementType to);

  Model& model;
  ElementType from, to;
  /// In the order in which they first run. Every use of a tensor of type `from` is the operand of one.
  std::vector<Unit> units;
};

/// Calls `step` on each unit, over and over, until it returns false for all. Only a loop or a function with
/// several calls takes more than two rounds.
template <class Units, class Step>
void untilStable(Units&& units, Step step) {
  for (bool hasChanged = true; hasChanged;) {
    hasChanged = false;
    for (auto& unit : units)
      hasChanged |= step(unit);
  }
}

} // namespace graft::precision

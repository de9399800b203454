// A change of layout, applied to other tensors than the one that it was made for.
#pragma once

#include "optimizer/accelerator/emitter.h"

namespace graft::llm {

using Shape = std::vector<Dim>;

/// Leads from the layout of a node's result, the outer one, back to that of its input, the inner one. It
/// either permutes the axes, or regroups a run of them and keeps those on both sides.
class Relayout {
public:
  /// Nothing if the node does not change the layout, or its shapes are not known.
  static std::optional<Relayout> undoing(const Node& node, Shapes& shapes);

  size_t outerRank() const { return outerRank_; }
  size_t innerRank() const { return outerRank_ - outerRun_.size() + innerRun_.size(); }
  bool permutes() const { return !toOuter_.empty(); }

  /// Nothing for an axis that is regrouped.
  std::optional<int64_t> innerAxis(int64_t outerAxis) const;
  /// Of a tensor or of an operand that is broadcast to one. Nothing if it is regrouped otherwise.
  std::optional<Shape> innerShape(Dims outer) const;
  /// Whether an operand of a lower rank broadcasts alike in both layouts.
  bool spares(Dims operand) const;

  bool leadsOutward(const Node& node) const;
  bool leadsInward(const Node& node) const;

  /// How many nodes enter() and leave() make for a tensor of this outer shape. Nothing if they cannot.
  std::optional<int> costOfEntering(Dims outer) const;
  std::optional<int> costOfLeaving(Dims outer) const;
  Value* enter(const Emitter& emit, Value& value) const;
  Value* leave(const Emitter& emit, Value& value, Dims outer) const;

  Derivation inward() const;

private:
  explicit Relayout(Shapes& shapes) : shapes_(&shapes) {}
  bool relates(const Value& outer, const Value& inner) const;

  Shapes* shapes_;
  size_t outerRank_ = 0;
  /// The permutation in each direction.
  Ints toOuter_, toInner_;
  /// The run that is regrouped, and its first axis.
  Shape outerRun_, innerRun_;
  size_t runStart_ = 0;
};

} // namespace graft::llm

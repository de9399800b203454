// Which elements the numbers of a flat list belong to. Before 2.0.0 a file has no axes, so the consumer
// decides.
#pragma once

#include "graft/ir.h"
#include "runtime/quant/encoding.h"

namespace graft::quant {

/// A value's sizes, if its rank is known. They are inferred only if the model has Shapes attached.
std::optional<Sizes> sizesOf(const Value& value);

/// For messages: "[?,3]".
std::string textOf(const Sizes& sizes);

/// A weight's axes, as the operator that multiplies by it sees them.
struct WeightAxes {
  size_t output = 0, input = 0;
  /// The axes before the last two hold separate matrices.
  bool isStack = false;
};

/// A tensor as a file sees it.
struct Layout {
  Sizes sizes;
  /// Of its first consumer that has such axes, which may lie behind a permutation or a Gather of experts.
  std::optional<WeightAxes> axes;
  bool isWeight = false;

  /// Nothing if the rank is not known.
  static std::optional<Layout> of(const Value& value);

  /// A cell for each output channel and each `block` of inputs (0: all of them), in each matrix if `stacked`.
  Grid weightGrid(int64_t block, bool stacked) const;
  /// The grid that a list of `count` cells stands for. Without a `block`, as in 0.6.1, the count implies it.
  std::optional<Grid> gridOfList(int64_t count, std::optional<int64_t> block) const;
  /// Whether 1.0.0 lists the cells of this grid column by column: a matrix's blocks go by channel.
  bool listsByColumn(const Grid& grid) const;

  /// For messages: "its shape is [4,6], with the channels on axis 1".
  std::string str() const;
};

} // namespace graft::quant

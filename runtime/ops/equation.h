#pragma once

#include "runtime/ops/axis_map.h"

namespace graft::ops {

/// An Einsum's equation, with a label for each axis.
struct Equation {
  llvm::SmallVector<Labels, 2> operands;
  Labels result;
  /// The labels below this stand for the axes of `...`, and the others for letters.
  Label ellipsisRank = 0;
  Label labelCount = 0;

  /// Nothing if an operand's rank is unknown, or the equation is malformed or does not fit the ranks.
  static std::optional<Equation> of(const shape::NodeFacts& einsum);
  static std::optional<Equation> parse(std::string_view written, std::span<const size_t> ranks);
};

} // namespace graft::ops

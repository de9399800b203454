// How the values of a Loop or a Scan line up with those of its body.
#pragma once

#include "graft/model.h"

namespace graft {

/// The node's inputs have the same positions as its body's. Its outputs are the states, and then the results
/// of each step, stacked.
struct Iteration {
  /// Nothing unless the node is a Loop or a Scan that is formed so.
  static std::optional<Iteration> of(const Node& node);

  /// The axis that the node steps along in its input at `position`, or adds to its output there. `rank` is
  /// that of the node's value.
  int64_t inputAxis(size_t position, int64_t rank) const;
  int64_t outputAxis(size_t position, int64_t rank) const;

  const Node& node;
  Graph& body;
  /// Where the states start among the body's inputs, and among its outputs.
  size_t firstState, firstResult;
  size_t stateCount;
};

} // namespace graft

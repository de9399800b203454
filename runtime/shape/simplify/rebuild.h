#pragma once

#include "runtime/shape/tracker.h"

namespace graft::shape {

/// What a shape tensor holds, without the rest of its facts. Null for other tensors, and if an element is
/// unknown.
const Facts* contentsOf(const Facts& facts, Solver& solver);
inline const Facts* contentsOf(const Value& value, Solver& solver) {
  const Facts& facts = solver.require(value);
  return facts.elements.empty() ? nullptr : contentsOf(facts, solver);
}

/// Plans all of the graph's shape arithmetic anew, and takes the plan if it is cheaper than what is there.
bool rebuildShapeArithmetic(Graph& graph, Tracker& tracker);

} // namespace graft::shape

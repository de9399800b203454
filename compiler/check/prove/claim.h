// Goes through all the paths of one claim: that a new value runs wherever an old one does, and has its type,
// shape and elements.
#pragma once

#include "compiler/check/prove/witness.h"

namespace graft::check::prove {

/// An old value and what replaces it.
using Pairs = std::vector<std::pair<Array*, Array*>>;

/// What the paths have shown so far.
struct Findings {
  /// Some path that was proved has premises that can hold, with a result that is not empty.
  bool isSatisfiable = false;
  bool isBounded = false, usesReals = false, usesListLength = false, usesApproximation = false;
  /// Why some path has no proof; empty if all have.
  std::string obstacle;
  std::vector<Witness> witnesses;
};

struct Claim {
  Setting& setting;
  /// By how much elements may differ.
  double tolerance = 0;
  /// Builds both sides on the scene's path, or ends it.
  FunctionRef<Pairs(Scene&)> build;
};

/// Adds to `findings`. Throws OutOfEffort.
void explore(const Claim& claim, const Limits& limits, Solver& solver, Findings& findings);

} // namespace graft::check::prove

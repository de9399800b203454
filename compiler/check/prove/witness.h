// A solution of the solver, as a model that can be run.
#pragma once

#include "compiler/check/prove/scene.h"
#include "compiler/check/prove/solver.h"

namespace graft::check::prove {

/// A small solution of `conditions`, if the solver finds one.
std::optional<Witness> witnessOf(Scene& scene, Solver& solver, const std::vector<Term>& conditions);

} // namespace graft::check::prove

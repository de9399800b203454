// The most general graph that a rule's patterns match.
#pragma once

#include "compiler/check/prove/evaluator.h"

namespace graft::check::prove {

/// Adds its nodes to the scene, with the premise that they run, and binds the rule's variables.
void buildOriginal(Scene& scene, const sema::Rule& rule, Evaluator& evaluator);

/// A Reshape of `x` to any shape.
Array& anyReshape(Scene& scene, Array& x);

} // namespace graft::check::prove

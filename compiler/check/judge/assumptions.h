// Keeps the inputs that a rule is tried on within what its `assume` clauses vouch for.
#pragma once

#include "compiler/check/generate/instance.h"
#include "graft/verify.h"

namespace graft::check {

/// The feeds on which every assumption is proven of the rule's match in `instance`. One that fails is first
/// tried with its numbers clamped to those that the rule writes down, since few random inputs lie in [0, 1].
std::vector<Feed> withinAssumptions(const Subject& subject, const Instance& instance,
                                    std::vector<Feed> feeds);

} // namespace graft::check

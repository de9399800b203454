// Subgraphs in rules. One of the model's is an Opaque datum, and one that a rule writes is a Closure.
#pragma once

#include "runtime/match/attempt.h"

namespace graft::match {

bool isGraph(Datum datum);

/// `graph.datum` is a graph.
rewrite::GraphArgument graphArgument(Attempt& attempt, const Named& graph);

/// The subgraphs decide how many outputs a node has. A rule may take just the first `count` of them.
Datum firstOutputs(Attempt& attempt, std::span<Value* const> outputs, std::optional<size_t> count);

} // namespace graft::match

// From a call in the signature that a rule is written against to a node in the form of the graph's opset.
#pragma once

#include "runtime/rewrite/transaction.h"

namespace graft {
class Shapes;
}

namespace graft::rewrite {

/// A draft of `graph`, or null with the reason in `refusal`.
Node* lower(const OpCall& call, Graph& graph, Shapes& shapes, Refusal& refusal);

} // namespace graft::rewrite

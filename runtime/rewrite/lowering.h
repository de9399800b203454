// From a call in the signature that a rule is written against to a node in the form of the graph's opset.
#pragma once

#include "runtime/rewrite/transaction.h"

#include <map>

namespace graft {
class Shapes;
}

namespace graft::rewrite {

/// Rules write the same few axes and sizes in every layer. As copies of one tensor, they are inferred and
/// compared once.
using ShortLists = std::map<std::vector<int64_t>, Tensor>;

/// A draft of `graph`, or null with the reason in `refusal`.
Node* lower(const OpCall& call, Graph& graph, Shapes& shapes, Refusal& refusal, ShortLists& lists);

struct NodeForm {
  std::vector<Value*> inputs;
  std::vector<Attribute> attributes;
  size_t outputCount;
};

/// The same for an opset that `graph` does not have yet, where `actual` is the operator. The caller answers
/// for a changed meaning, and for the arguments that `actual` has no place for.
std::optional<NodeForm> formAt(const OpCall& call, const OpSchema& actual, int64_t opset, Graph& graph,
                               Shapes& shapes, Refusal& refusal);

} // namespace graft::rewrite

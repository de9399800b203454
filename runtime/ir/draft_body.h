// A subgraph of a draft may be a draft too: it has inputs and outputs, but its nodes are not inserted, so
// nothing outside counts them as users. They are found from the outputs.
#pragma once

#include "graft/ir.h"

namespace graft {

struct DraftBody {
  /// Operands first.
  std::vector<Node*> nodes;
  /// The outer values that they use, in nested graphs too.
  std::vector<Value*> captures;
};

inline bool hasDraftBody(const Graph& graph) {
  const Node* last = graph.outputs().empty() ? nullptr : graph.outputs().front()->producer();
  return last && last->isDraft();
}

/// Empty unless hasDraftBody().
DraftBody draftBodyOf(const Graph& graph);

} // namespace graft

#include "runtime/ir/draft_body.h"

#include "graft/traversal.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace graft {

DraftBody draftBodyOf(const Graph& graph) {
  if (!hasDraftBody(graph)) return {};
  std::vector<Node*> nodes;
  llvm::SmallDenseSet<const Node*, 16> seen;
  llvm::SmallSetVector<Value*, 8> captured;
  const auto visit = [&](Value& value) {
    if (&value.graph() != &graph)
      captured.insert(&value);
    else if (value.producer() && seen.insert(value.producer()).second)
      nodes.push_back(value.producer());
  };
  for (Value* output : graph.outputs())
    visit(*output);
  // The list grows on the way.
  for (size_t next = 0; next != nodes.size();)
    forEachOperand(*nodes[next++], visit);
  // A draft is made after its operands.
  llvm::sort(nodes, [](const Node* a, const Node* b) { return a->id() < b->id(); });
  return {std::move(nodes), {captured.begin(), captured.end()}};
}

} // namespace graft

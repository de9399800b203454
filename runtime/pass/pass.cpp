#include "graft/pass.h"

#include "graft/node_pass.h"
#include "graft/traversal.h"

namespace graft {

std::string_view nameOf(Stage stage) {
  switch (stage) {
  case Stage::BeforeShapes: return "before_shapes";
  case Stage::AfterShapes: return "after_shapes";
  case Stage::AfterFusion: return "after_fusion";
  case Stage::Final: break;
  }
  return "final";
}

bool Scope::includes(const Graph& graph) const {
  if (graph.function() && !functions) return false;
  if (graph.parent()) return subgraphs;
  return graph.function() || mainGraph;
}

std::vector<Graph*> graphsIn(const Model& model, const Scope& scope) {
  std::vector<Graph*> graphs = allGraphs(model);
  std::erase_if(graphs, [&](const Graph* graph) { return !scope.includes(*graph); });
  return graphs;
}

Result<PassResult> detail::countRewrites(Model& model, const Scope& scope,
                                         FunctionRef<Result<bool>(Node&)> visit) {
  const size_t firstNewId = model.nodeIdLimit();
  PassResult result;
  for (Graph* graph : graphsIn(model, scope))
    for (Node& node : graph->nodes()) {
      if (node.id() >= firstNewId) continue;
      GRAFT_ASSIGN(const bool rewritten, visit(node));
      result.changes += rewritten;
    }
  return result;
}

} // namespace graft

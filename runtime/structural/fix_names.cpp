// Gives every value, node and graph a name that is not empty and that no other of its kind has in the main
// graph with all its subgraphs, or in its function. Inputs and outputs keep theirs; otherwise the first
// bearer does.
#include "graft/traversal.h"
#include "runtime/pass/values.h"
#include "runtime/structural/name_pool.h"
#include "runtime/structural/structural.h"

namespace graft::passes {
namespace {

bool keeps(std::string_view name, NamePool& pool) { return !name.empty() && pool.claim(name); }

size_t fixValueNames(std::span<Graph* const> graphs) {
  const Graph& root = *graphs.front();
  NamePool pool;
  size_t changes = 0;
  const auto fix = [&](Value& value) {
    if (keeps(value.name(), pool)) return;
    value.setName(root.model().uniqueName(value.name().empty() ? "value" : value.name()));
    ++changes;
  };
  const auto isInterface = [&](const Value& value) {
    return &value.graph() == &root && (value.isGraphInput() || value.isGraphOutput());
  };
  forEachValue(root, [&](Value& value) {
    if (isInterface(value)) fix(value);
  });
  for (const Graph* graph : graphs)
    forEachValue(*graph, [&](Value& value) {
      if (!isInterface(value)) fix(value);
    });
  return changes;
}

size_t fixNodeNames(std::span<Graph* const> graphs) {
  NamePool pool;
  std::vector<Node*> misnamed;
  for (const Graph* graph : graphs)
    for (Node& node : graph->nodes())
      if (!keeps(node.name(), pool)) misnamed.push_back(&node);
  for (Node* node : misnamed)
    node->setName(pool.claimLike(node->name().empty() ? node->operatorName().type : node->name()));
  return misnamed.size();
}

size_t fixGraphNames(std::span<Graph* const> graphs) {
  NamePool pool;
  std::vector<Graph*> misnamed;
  for (Graph* graph : graphs) {
    const bool isFunctionBody = graph->function() && !graph->parent();
    if (!isFunctionBody && !keeps(graph->name, pool)) misnamed.push_back(graph);
  }
  for (Graph* graph : misnamed)
    graph->name = pool.claimLike(graph->name.empty() ? "graph" : graph->name);
  return misnamed.size();
}

size_t fixNamesUnder(Graph& root) {
  std::vector<Graph*> graphs;
  const auto collect = [&](Graph& graph) { graphs.push_back(&graph); };
  walk(root, [](Node&) {}, {.enter = collect});
  return fixValueNames(graphs) + fixNodeNames(graphs) + fixGraphNames(graphs);
}

} // namespace

size_t fixNames(Model& model) {
  size_t changes = fixNamesUnder(model.graph());
  for (const Function* function : model.functions())
    changes += fixNamesUnder(function->body());
  return changes;
}

} // namespace graft::passes

#include "graft/traversal.h"

#include "runtime/ir/draft_body.h"

#include <llvm/ADT/SetVector.h>

namespace graft {
namespace {

void collectGraphs(Graph& graph, std::vector<Graph*>& graphs) {
  graphs.push_back(&graph);
  if (!graph.mayHoldSubgraphs()) return;
  for (const Node& node : graph.nodes())
    for (Graph* subgraph : node.subgraphs())
      collectGraphs(*subgraph, graphs);
}

} // namespace

void walk(Graph& graph, FunctionRef<void(Node&)> visit, const WalkOptions& options) {
  if (options.enter) options.enter(graph);
  if (options.reverse) {
    for (Node& node : graph.reversedNodes()) {
      if (node.hasSubgraphs()) {
        const std::vector<Graph*> subgraphs = node.subgraphs();
        for (Graph* subgraph : llvm::reverse(subgraphs))
          walk(*subgraph, visit, options);
      }
      if (node.isLive()) visit(node);
    }
  } else {
    for (Node& node : graph.nodes()) {
      visit(node);
      if (node.hasSubgraphs() && node.isLive())
        for (Graph* subgraph : node.subgraphs())
          walk(*subgraph, visit, options);
    }
  }
  if (options.exit) options.exit(graph);
}

void walk(const Model& model, FunctionRef<void(Node&)> visit, const WalkOptions& options) {
  walk(model.graph(), visit, options);
  for (Function* function : model.functions())
    walk(function->body(), visit, options);
}

std::vector<Graph*> allGraphs(const Model& model) {
  std::vector<Graph*> graphs;
  collectGraphs(model.graph(), graphs);
  for (Function* function : model.functions())
    collectGraphs(function->body(), graphs);
  return graphs;
}

std::vector<Value*> captures(Graph& graph) {
  if (hasDraftBody(graph)) return draftBodyOf(graph).captures;
  llvm::SmallSetVector<Value*, 8> captured;
  const auto collect = [&](std::span<Value* const> values) {
    for (Value* value : values)
      if (value && !graph.encloses(value->graph())) captured.insert(value);
  };
  const auto collectOutputs = [&](Graph& inner) { collect(inner.outputs()); };
  walk(graph, [&](Node& node) { collect(node.inputs()); }, {.exit = collectOutputs});
  return {captured.begin(), captured.end()};
}

void forEachOperand(const Node& node, FunctionRef<void(Value&)> visit) {
  for (Value* input : node.inputs())
    if (input) visit(*input);
  if (!node.hasSubgraphs()) return;
  for (Graph* subgraph : node.subgraphs())
    for (Value* value : captures(*subgraph))
      visit(*value);
}

} // namespace graft

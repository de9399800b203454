// Walks through nested graphs. A callback may insert and erase nodes.
#pragma once

#include "graft/model.h"

namespace graft {

struct WalkOptions {
  /// Last node first, and a node's subgraphs before the node.
  bool reverse = false;
  /// Called around the nodes of each graph, the outermost too.
  FunctionRef<void(Graph&)> enter, exit;
};

/// Visits every node of `graph` and of its subgraphs.
void walk(Graph& graph, FunctionRef<void(Node&)> visit, const WalkOptions& options = {});
/// The same for the main graph and every function.
void walk(const Model& model, FunctionRef<void(Node&)> visit, const WalkOptions& options = {});

/// The main graph, the functions' bodies and all subgraphs, each graph before those nested in it.
std::vector<Graph*> allGraphs(const Model& model);

/// The outer values that `graph` and the graphs in it use, each once, in order of first use.
std::vector<Value*> captures(Graph& graph);

/// Everything that must be computed before `node`: its inputs, and what its subgraphs capture.
void forEachOperand(const Node& node, FunctionRef<void(Value&)> visit);

} // namespace graft

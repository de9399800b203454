#include "runtime/fold/inline_branch.h"

#include "graft/edit.h"
#include "runtime/ir/identity.h"
#include "runtime/support/text.h"

#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <array>

namespace graft::fold {
namespace {

/// A name that was free in a branch may be taken further on in the enclosing graph.
void renameApart(Value& value) { value.setName(value.graph().model().uniqueName(value.name())); }

/// Returns what stands for the initializer in `graph`.
Value& moveInitializer(Value& initializer, Graph& graph) {
  if (!initializer.initializer()) {
    renameApart(initializer);
    graph.adoptInitializer(initializer);
    return initializer;
  }
  Value& constant = graph.constant(*initializer.initializer());
  constant.setName(graph.model().uniqueName(initializer.name()));
  replaceAllUses(initializer, constant);
  return constant;
}

/// Keeps two values apart where an extension knows different things of them.
Value& separate(Value& result, Graph& graph, Node* position) {
  Node& identity = graph.createNode(Op::Identity, std::array{&result});
  graph.insertBefore(position, identity);
  return *identity.output();
}

} // namespace

void BranchInliner::moveNodes(Graph& branch, Graph& graph, Node* position) {
  const auto [entry, isNew] = nodeNames_.try_emplace(&graph);
  llvm::StringSet<>& names = entry->second;
  if (isNew)
    for (const Node& node : graph.nodes())
      if (!node.name().empty()) names.insert(node.name());

  while (Node* node = branch.firstNode()) {
    for (Value* output : node->outputs())
      if (output) renameApart(*output);
    while (!node->name().empty() && !names.insert(node->name()).second)
      node->setName(concat(node->name(), '_', node->id()));
    graph.insertBefore(position, *node);
  }
}

bool BranchInliner::inlineBranch(Node& node, Graph& branch) {
  Graph& graph = node.graph();
  const std::vector<Value*> initializers = branch.initializers();
  if (graph.function() && std::ranges::any_of(initializers, &Value::sparseInitializer)) return false;
  // An output of the graph may come to need an Identity.
  for (const Value* output : node.outputs())
    if (output && output->isGraphOutput() && !identityAccepts(*output)) return false;

  const std::vector<Value*> results(branch.outputs().begin(), branch.outputs().end());
  while (!branch.outputs().empty())
    branch.removeOutput(branch.outputs().size() - 1);
  Node* position = node.next();
  moveNodes(branch, graph, position);
  llvm::DenseMap<Value*, Value*> moved;
  for (Value* initializer : initializers)
    moved[initializer] = &moveInitializer(*initializer, graph);

  llvm::SmallVector<Value*, 4> replacements;
  for (size_t i = 0; i < results.size(); ++i) {
    Value* result = moved.lookup_or(results[i], results[i]);
    const bool mustStayApart = node.output(i) && !graph.model().allowsReplacing(*node.output(i), *result);
    replacements.push_back(mustStayApart ? &separate(*result, graph, position) : result);
  }
  for (size_t i = 0; i < results.size(); ++i)
    if (node.output(i)) replaceAllUses(*node.output(i), *replacements[i]);
  eraseIfDead(node);
  for (Value* replacement : replacements)
    eraseIfDead(*replacement);
  return true;
}

} // namespace graft::fold

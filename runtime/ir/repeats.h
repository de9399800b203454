#pragma once

#include "graft/ir.h"

#include <llvm/ADT/DenseMap.h>

namespace graft {

/// Finds the constants and the shape arithmetic that repeat an earlier node of one graph: they have its
/// operator, share its attributes, and read its operands. Half of a TorchScript export is such nodes. Only
/// addresses are compared, so this is much quicker than a search for common subexpressions, and finds less.
class Repeats {
public:
  explicit Repeats(const Graph& graph) : graph_(graph) {}

  /// Nodes come in graph order.
  void add(const Node& node);
  /// The result of the added node that `node` repeats, or null.
  Value* find(const Node& node) const { return find(node, node.inputs(), &node); }
  /// The same for a node like `precedent` that would come last.
  Value* find(const Node& precedent, std::span<Value* const> inputs) const {
    return find(precedent, inputs, nullptr);
  }

private:
  Value* find(const Node& like, std::span<Value* const> inputs, const Node* position) const;

  const Graph& graph_;
  /// By hash. Most nodes are not here, since they are found as the first user of an operand.
  llvm::DenseMap<uint64_t, const Node*> others_;
};

} // namespace graft

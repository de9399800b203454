// The subgraphs of one transaction: building, copying and inlining them. All that is made here is a draft,
// as runtime/ir/draft_body.h has it.
#pragma once

#include "runtime/rewrite/transaction.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace graft {
struct Facts;
class Shapes;
} // namespace graft

namespace graft::rewrite {

/// A subgraph that was handed on as it is. If the original's node goes, the original takes the copy's place,
/// and so keeps its names.
struct GraphCopy {
  Graph* original;
  Graph* copy;
};

class Subgraphs {
public:
  /// `graph` is where the transaction builds, and is a subgraph while that is being built.
  Subgraphs(Transaction& transaction, Graph*& graph, Shapes& shapes, Refusal& refusal)
      : transaction_(transaction), graph_(graph), shapes_(shapes), refusal_(refusal) {}

  void clear();

  /// A draft like `draft` that holds these graphs, with as many outputs as they give it. Null if refused.
  Node* attach(const Node& draft, std::span<const GraphArgument> graphs, ElementType resultType);
  /// See Transaction::inlineGraph().
  std::optional<std::vector<Value*>> inlineGraph(const Graph& source, std::span<Value* const> inputs);
  /// What stands for `value` where the transaction builds: itself, or a copy of another graph's constant.
  /// Null, and refused, for any other value of a graph that cannot be seen from there.
  Value* reach(Value& value);

  std::span<const GraphCopy> handedOn() const { return handedOn_; }
  bool wasCopied(const Value& original) const { return copied_.contains(&original); }
  /// Null unless it is a copy.
  const Node* originalOf(const Node& copy) const;
  const Value* originalOf(const Value& copy) const { return originals_.lookup(&copy); }

private:
  class Copier;
  struct Signature;

  std::nullptr_t refuse(Refusal::Kind kind, std::string reason);
  void derive(Value& copy, const Value& original);
  Signature signatureIn(const Node& holder, size_t inputCount);
  Graph* build(const Node& holder, const GraphArgument& argument, std::span<const ElementType> resultTypes);
  Graph* buildOnce(const GraphArgument& argument, const Signature& signature,
                   std::span<const ElementType> resultTypes);
  Graph* handOn(const Node& holder, Graph& original);
  Value* asOutput(Value& result);
  bool fits(const Node& holder, const Graph& graph);
  bool agree(const Graph& branch, const Graph& other);

  Transaction& transaction_;
  Graph*& graph_;
  Shapes& shapes_;
  Refusal& refusal_;
  std::vector<GraphCopy> handedOn_;
  llvm::DenseMap<const Value*, const Value*> originals_;
  llvm::DenseSet<const Value*> copied_;
  llvm::DenseMap<std::pair<const Value*, const Graph*>, Value*> constants_;
};

} // namespace graft::rewrite

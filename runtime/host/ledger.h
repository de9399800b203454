// What a mirror's nodes and values are to the host, and where the new ones came from.
#pragma once

#include "graft/host.h"
#include "runtime/ir/side_table.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

namespace graft::host {

/// Numbers the host's nodes, constants included, in the order of their description.
using Position = uint32_t;
inline constexpr Position nowhere = UINT32_MAX;

/// The host's graph as it was described.
struct Original {
  struct Node {
    Handle handle;
    /// Indexes into `graphs`. A node's subgraphs are those that name it as their owner.
    uint32_t graph;
    /// A range of `operands`.
    uint32_t firstInput = 0, inputCount = 0;
  };
  struct Graph {
    Handle handle;
    Position owner = nowhere;
    std::vector<Handle> inputs, outputs;
  };

  Handles inputsOf(const Node& node) const {
    return std::span(operands).subspan(node.firstInput, node.inputCount);
  }

  std::vector<Node> nodes;
  /// The main graph is first.
  std::vector<Graph> graphs;
  std::vector<Handle> operands;
};

/// The nodes that one rewrite replaced make a *lineage*, which the nodes and constants that it built share.
/// Those are what the replacement is computed from, as far as they are new; the replaced ones are the
/// producer of the old value, and all that dies with it.
class Ledger final : public Extension {
public:
  using Lineage = uint32_t;
  static constexpr Lineage noLineage = UINT32_MAX;

  struct NodeEntry {
    /// Nowhere for a new node.
    Position position = nowhere;
    Lineage lineage = noLineage;
    /// The lineage that it joins if it is erased.
    Lineage heir = noLineage;
    /// The run of insertions that brought it.
    uint32_t batch = 0;
    bool isChanged = false;
    /// It got an input that need not equal the old one, so its results may have other types now.
    bool isRewired = false;
    const Graph* graph = nullptr;
  };
  struct ValueEntry {
    /// Of a new value, that of the one which it replaces.
    Handle handle = nullptr;
    bool isOriginal = false;
    /// Of a constant.
    Position position = nowhere;
    Lineage lineage = noLineage;
  };

  /// The nearest first.
  void collectOrigins(const Node& node, llvm::SmallVectorImpl<Position>& origins) const;
  void collectOrigins(const Value& constant, llvm::SmallVectorImpl<Position>& origins) const;

  void nodeInserted(Node& node) override;
  void nodeErased(Node& node) override;
  void nodeChanged(Node& node) override;
  void useChanged(Use& use, Value* previous) override;
  void valueReplaced(Value& old, Value& replacement) override;
  void sourceChanged(Value& value) override;
  std::unique_ptr<Extension> cloneFor(Model& clone,
                                      FunctionRef<Value*(const Value&)> counterpart) const override;

  const Model* model = nullptr;
  NodeTable<NodeEntry> nodes;
  ValueTable<ValueEntry> values;
  /// The index of each graph that was described.
  llvm::DenseMap<const Graph*, uint32_t> graphs;

private:
  /// One of the host's nodes, or all that a new node came from.
  struct Ancestor {
    Position position;
    Lineage lineage;
  };

  void addAncestor(Lineage lineage, Position position, Lineage own);
  void expand(Ancestor first, llvm::SmallVectorImpl<Position>& origins) const;
  void copyEntries(const Graph& graph, const Graph& copy, Ledger& ledger,
                   FunctionRef<Value*(const Value&)> counterpart) const;

  std::vector<llvm::SmallVector<Ancestor, 3>> lineages_;
  /// The value whose uses are moving.
  const Value* replaced_ = nullptr;
  uint32_t batch_ = 1;
  bool isBatchOver_ = false;
};

} // namespace graft::host

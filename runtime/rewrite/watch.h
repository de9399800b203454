// Remembers what each try has read, so that it is repeated when its outcome may differ, and only then.
#pragma once

#include "graft/function_ref.h"
#include "runtime/ir/side_table.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/PointerUnion.h>

namespace graft::rewrite {

/// For diagnostics: "value 'x' in graph 'body' of node 'loop' (Loop)".
std::string placeOf(const Value& value);

/// Where a match is tried: at a node, or else at a source.
struct Root {
  Node* node = nullptr;
  Value* source = nullptr;

  explicit operator bool() const { return node || source; }
  bool isLive() const { return node ? node->isLive() : source->isLive(); }
  Graph& graph() const { return node ? node->graph() : source->graph(); }
  std::string place() const { return node ? node->place() : placeOf(*source); }
};

class Watch {
public:
  /// Starts a try. It counts as reading its own node.
  void begin(Root root);

  /// The try looks at a node's attributes or operands, at the facts of its operands or results, or at whether
  /// others use those results.
  void read(const Node& node) {
    if (&node != root_.dyn_cast<Node*>()) add(nodes_[node].readers);
  }
  void readUsers(const Value& value) { add(readersOfUsers_[value]); }
  /// The outcome depends on something else, such as a native function, a limit or a refusal.
  void readAnything();
  /// The try stands for those at the other users of an operand, which leave the work to it.
  void readForSiblings();

  void changed(Node& node);
  void usersChanged(const Value& value);
  void anythingChanged() { staleWildcards_ = wildcards_.size(); }
  void makeStale(Root root);

  /// Hands out the roots whose tries are out of date, or returns false. Those that share a read with many
  /// others come only once there are no more, since a chain of rewrites could otherwise wake them all at each
  /// link. Those that read anything come last.
  bool takeStale(FunctionRef<void(Root)> wake);

private:
  using Reader = llvm::PointerUnion<Node*, Value*>;
  /// The place in `entries_` of the latest reader, or 0.
  using List = uint32_t;

  struct Entry {
    Reader reader;
    List earlier = 0;
    uint32_t count = 0;
  };
  struct NodeState {
    List readers = 0;
    bool isStale = false, standsForSiblings = false;
  };

  void add(List& list) {
    if (entries_[list].reader == root_) return;
    entries_.push_back({root_, list, entries_[list].count + 1});
    list = entries_.size() - 1;
  }
  void release(List list);
  void markStale(Reader reader);
  void markAll(List list);
  /// Whether it was stale.
  bool unmark(Root root);

  Reader root_;
  std::vector<Entry> entries_{1};
  NodeTable<NodeState> nodes_;
  ValueTable<List> readersOfUsers_;
  llvm::DenseSet<const Value*> staleSources_;
  std::vector<Reader> stale_, wildcards_;
  std::vector<List> staleCrowds_;
  /// So many of the first `wildcards_` were tried before the last change.
  size_t staleWildcards_ = 0;
};

} // namespace graft::rewrite

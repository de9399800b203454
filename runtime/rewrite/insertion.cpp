#include "runtime/rewrite/insertion.h"

#include "graft/traversal.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/SmallVector.h>

namespace graft::rewrite {

bool isDraftedFrom(const Value& result, const Value& value) {
  llvm::SmallVector<const Value*, 8> pending{&result};
  llvm::SmallPtrSet<const Node*, 8> visited;
  while (!pending.empty()) {
    const Value* next = pending.pop_back_val();
    if (next == &value) return true;
    if (const Node* producer = next->producer();
        producer && producer->isDraft() && visited.insert(producer).second)
      forEachOperand(*producer, [&](Value& operand) { pending.push_back(&operand); });
  }
  return false;
}

std::vector<Use*> readersOf(Value& value) {
  const Graph& graph = value.graph();
  std::vector<Use*> readers;
  for (Use& use : value.uses()) {
    const bool isOwnOutput = use.isGraphOutput() && &use.graph() == &graph;
    const Node* user = use.userIn(graph);
    if (isOwnOutput ? graph.parent() || !value.isGraphInput() : user && user->isLive())
      readers.push_back(&use);
  }
  return readers;
}

Node* firstReaderOf(Value& value) {
  Node* first = nullptr;
  for (const Use* use : readersOf(value))
    if (Node* user = use->userIn(value.graph()); user && (!first || user->isBefore(*first))) first = user;
  return first;
}

void moveReaders(std::span<Use* const> readers, Value& old, Value& with) {
  // A subgraph's output is one of its own values, so there an Identity reads `with`.
  const auto outputFor = [&](Graph& graph) -> Value& {
    if (&graph == &with.graph() && !with.isGraphOutput()) return with;
    Value* const operand = &with;
    graph.append(graph.createNode(Op::Identity, {&operand, 1}));
    return *graph.lastNode()->output();
  };
  Value* ownOutput = nullptr;
  for (Use* use : readers) {
    if (!use->isGraphOutput()) {
      use->set(&with);
    } else if (&use->graph() != &old.graph()) {
      Value& output = outputFor(use->graph());
      if (old.type()) output.setType(*old.type());
      use->set(&output);
    } else {
      if (!ownOutput) {
        ownOutput = &outputFor(old.graph());
        ownOutput->takeName(old);
        if (old.type()) ownOutput->setType(*old.type());
        ownOutput->notes = old.notes;
      }
      use->set(ownOutput);
    }
  }
}

} // namespace graft::rewrite

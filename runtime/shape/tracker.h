// Keeps a solver's facts true while the model changes. A change only queues the nodes that it touches; the
// next question infers them again, in order, and goes on to their users for as long as facts keep changing.
#pragma once

#include "runtime/shape/solver.h"

namespace graft::shape {

/// A subgraph's outputs are read by the node that holds it.
inline Node* readerOf(const Use& use) { return use.isGraphOutput() ? use.graph().owner() : use.user(); }

class Tracker {
public:
  explicit Tracker(const Model& model) : model_(model), solver_(model) {}

  /// Up to date.
  Solver& solver() {
    if (!queue_.empty()) catchUp();
    return solver_;
  }
  void catchUp();
  const ShapeRegistry& registry() const { return solver_.registry; }

  Verdict infer(const Node& node);
  void copyFacts(const Value& value, const Value& equal);
  std::vector<Value*> takeRefined();
  /// Makes an edit after which every node computes what it did before, so that no fact is given up.
  void editKeepingResults(FunctionRef<void()> edit);

  /// Leaves the facts that inference from scratch would give, and returns whether some shape or list then
  /// reads otherwise. Only the values that have inherited facts are inferred again, and what depends on them.
  bool dropInheritedFacts();

  void nodeInserted(Node& node);
  void nodeChanged(Node& node);
  void useChanged(Use& use, Value* previous);
  void valueReplaced(Value& old, Value& replacement);
  void sourceChanged(Value& value);

  /// Each gets the values whose facts change.
  std::vector<std::vector<const Value*>*> refinedLists;

private:
  void enqueue(const Node* node, Update update);
  void enqueueCallers(const Function* function);
  void enqueueReadersOfList(const Value& constant);
  /// Queues the users of the values in `graph` that the solver has changed.
  void spread(const Graph& graph, Update update);
  Update updateAfterEdit() const { return keepsResults_ ? Update::Refine : Update::Replace; }

  const Model& model_;
  Solver solver_;
  std::vector<const Node*> queue_;
  /// Nothing for a node that is not queued.
  NodeTable<std::optional<Update>> updates_;
  bool hasStaleFacts_ = false;
  bool keepsResults_ = false;
  /// Whether a shape or list has changed since dropInheritedFacts() last began to infer.
  bool hasOtherShapes_ = false;
  /// The replacement under way.
  const Value* old_ = nullptr;
  const Value* replacement_ = nullptr;
  /// An older draft may have been inferred from facts that no longer hold.
  size_t firstTrustedDraft_ = 0;
  /// For takeRefined().
  std::vector<const Value*> refined_;
};

} // namespace graft::shape

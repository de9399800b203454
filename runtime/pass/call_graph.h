// Which functions call which.
#pragma once

#include "graft/model.h"

#include <llvm/ADT/DenseMap.h>

namespace graft {

/// Visits every node of a function: those of its body, and of the graphs that are its attributes' defaults.
void walkFunction(const Function& function, FunctionRef<void(Node&)> visit);

/// The functions that can be reached from some roots, as the model was when the roots were added.
class CallGraph {
public:
  /// Adds the functions that the nodes of `graph` call, at any depth.
  void addCallsIn(Graph& graph);
  void add(Function& root);

  bool contains(const Function& function) const { return visits_.contains(&function); }
  /// Each function after those that it calls, cycles apart.
  std::span<Function* const> calleesFirst() const { return order_; }
  /// "a -> b -> c": one way in which a root leads to `function`.
  std::string chainTo(const Function& function) const;
  /// Fails with the chain of names if a function leads back to itself.
  const Status& acyclic() const { return acyclic_; }

private:
  struct Visit {
    const Function* caller = nullptr;
    bool isFinished = false;
  };
  void noteCycle(const Function& caller, const Function& callee);

  llvm::DenseMap<const Function*, Visit> visits_;
  std::vector<Function*> order_;
  Status acyclic_;
};

} // namespace graft

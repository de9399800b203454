#include "graft/edit.h"

#include "graft/traversal.h"
#include "runtime/schema/traits.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <array>

namespace graft {
namespace {

/// Whether `value` can become an output of `graph` under another name.
bool canTakeOverOutput(const Value& value, const Graph& graph) {
  const bool willBeInput =
      !value.isLive() && !value.producer() && !graph.function() && graph.model().irVersion < 4;
  return &value.graph() == &graph && !value.isGraphInput() && !value.isGraphOutput() && !willBeInput;
}

bool isIdentityOf(const Value& value, const Value& source) {
  return value.producer() && value.producer()->is(Op::Identity) && value.producer()->input(0) == &source;
}

/// Puts `replacement`, or an Identity of it, wherever `graph` lists `old` as an output.
void replaceOutput(Graph& graph, Value& old, Value& replacement) {
  const bool isOwn = &old.graph() == &graph;
  // An input that is passed straight out lends the output its name, and cannot give that away.
  if (isOwn && old.isGraphInput() && !graph.parent()) return;
  Value* heir = &replacement;
  if (!canTakeOverOutput(replacement, graph)) {
    if (isOwn && isIdentityOf(old, replacement)) return;
    Node& identity = graph.createNode(Op::Identity, std::array{&replacement});
    graph.importOpset("", latestOpset);
    graph.append(identity);
    heir = identity.output();
    graph.model().markDerived(*heir, old);
  }
  if (isOwn) heir->takeName(old);
  if (old.type()) heir->setType(*old.type());
  heir->notes = old.notes;
  for (Use& use : old.uses())
    if (use.isGraphOutput() && &use.graph() == &graph) use.set(heir);
}

bool mayBeTraining(const Node& dropout) {
  // Before opset 7, training was the default.
  if (dropout.schema()->sinceVersion < 7) return true;
  const Value* training = dropout.input(2);
  return training && !(training->constant() && training->constant()->toInts() == std::vector<int64_t>{0});
}

} // namespace

void replaceAllUses(Value& old, Value& replacement) {
  if (&old == &replacement) return;
  old.graph().model().notify(&Listener::valueReplaced, old, replacement);
  llvm::SmallVector<Graph*, 1> listingGraphs;
  for (Use& use : old.uses()) {
    if (!use.isGraphOutput())
      use.set(&replacement);
    else if (std::ranges::find(listingGraphs, &use.graph()) == listingGraphs.end())
      listingGraphs.push_back(&use.graph());
  }
  for (Graph* graph : listingGraphs)
    replaceOutput(*graph, old, replacement);
}

bool replacingNeedsIdentity(const Value& old, const Value& replacement) {
  if (!old.isGraphOutput()) return false;
  for (const Use& use : old.uses())
    if (use.isGraphOutput() && !canTakeOverOutput(replacement, use.graph())) return true;
  return false;
}

size_t eraseIfDead(Node& node) {
  size_t erased = 0;
  llvm::SmallVector<Node*, 8> pending{&node};
  llvm::SmallVector<Value*, 8> operands;
  while (!pending.empty()) {
    Node& candidate = *pending.pop_back_val();
    if (!candidate.isLive() ||
        std::ranges::any_of(candidate.outputs(), [](Value* output) { return output && output->isUsed(); }))
      continue;
    operands.clear();
    forEachOperand(candidate, [&](Value& operand) { operands.push_back(&operand); });
    candidate.graph().erase(candidate);
    ++erased;
    for (Value* operand : operands) {
      if (operand->isUsed()) continue;
      if (operand->producer())
        pending.push_back(operand->producer());
      else
        eraseIfDead(*operand);
    }
  }
  return erased;
}

size_t eraseIfDead(Value& value) {
  if (value.isUsed()) return 0;
  if (value.producer()) return eraseIfDead(*value.producer());
  if (value.isInitializer() && (!value.isGraphInput() || value.constant()))
    value.graph().removeInitializer(value);
  return 0;
}

bool isDeterministic(const Node& node) {
  llvm::SmallVector<const Graph*, 4> pending;
  llvm::SmallPtrSet<const Function*, 4> entered;
  const auto isDeterministicItself = [&](const Node& each) {
    if (each.hasSubgraphs())
      for (const Graph* subgraph : each.subgraphs())
        pending.push_back(subgraph);
    if (each.schema())
      return !hasTrait(each.op(), Trait::Random) && !(each.is(Op::Dropout) && mayBeTraining(each));
    const Function* callee = each.callee();
    if (callee && entered.insert(callee).second) pending.push_back(&callee->body());
    return callee != nullptr;
  };
  if (!isDeterministicItself(node)) return false;
  while (!pending.empty())
    for (const Node& each : pending.pop_back_val()->nodes())
      if (!isDeterministicItself(each)) return false;
  return true;
}

} // namespace graft

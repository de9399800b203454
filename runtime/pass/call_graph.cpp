#include "runtime/pass/call_graph.h"

#include "graft/traversal.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft {

void walkFunction(const Function& function, FunctionRef<void(Node&)> visit) {
  walk(function.body(), visit);
  for (const Attribute& parameter : function.parameters)
    for (Graph* graph : parameter.graphs())
      walk(*graph, visit);
}

void CallGraph::addCallsIn(Graph& graph) {
  walk(graph, [&](Node& node) {
    if (Function* callee = node.callee()) add(*callee);
  });
}

// A depth-first search with its own stack, since calls may nest as deep as there are functions.
void CallGraph::add(Function& root) {
  if (contains(root)) return;
  struct Frame {
    Function* function;
    std::vector<Function*> pendingCallees;
  };
  std::vector<Frame> stack;
  const auto enter = [&](Function& function, const Function* caller) {
    visits_[&function].caller = caller;
    std::vector<Function*> callees;
    walkFunction(function, [&](Node& node) {
      if (Function* callee = node.callee()) callees.push_back(callee);
    });
    std::ranges::reverse(callees);
    stack.push_back({&function, std::move(callees)});
  };

  for (enter(root, nullptr); !stack.empty();) {
    auto& [function, pendingCallees] = stack.back();
    if (pendingCallees.empty()) {
      visits_[function].isFinished = true;
      order_.push_back(function);
      stack.pop_back();
      continue;
    }
    Function& callee = *pendingCallees.back();
    pendingCallees.pop_back();
    if (!contains(callee))
      enter(callee, function);
    else if (!visits_[&callee].isFinished)
      noteCycle(*function, callee);
  }
}

void CallGraph::noteCycle(const Function& caller, const Function& callee) {
  if (!acyclic_) return;
  const std::string name = printable(callee.name().str());
  acyclic_ = failure(callee.body().place(), concat("it calls itself: ", chainTo(caller), " -> ", name));
}

std::string CallGraph::chainTo(const Function& function) const {
  constexpr size_t shownAtEachEnd = 8;
  std::vector<std::string> names;
  for (const Function* link = &function; link; link = visits_.lookup(link).caller)
    names.push_back(printable(link->name().str()));
  std::ranges::reverse(names);
  if (names.size() > 2 * shownAtEachEnd + 1) {
    names[shownAtEachEnd] = concat('(', names.size() - 2 * shownAtEachEnd, " more)");
    names.erase(names.begin() + shownAtEachEnd + 1, names.end() - shownAtEachEnd);
  }
  return join(names, " -> ");
}

} // namespace graft

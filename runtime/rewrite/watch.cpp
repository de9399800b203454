#include "runtime/rewrite/watch.h"

#include "runtime/support/text.h"

namespace graft::rewrite {

std::string placeOf(const Value& value) {
  const std::string graph = value.graph().place();
  return concat("value ", quote(value.name()), graph.empty() ? "" : " in ", graph);
}

void Watch::begin(Root root) {
  root_ = root.node ? Reader(root.node) : Reader(root.source);
  unmark(root);
  if (root.node) nodes_[*root.node].standsForSiblings = false;
}

void Watch::readAnything() {
  if (wildcards_.size() == staleWildcards_ || wildcards_.back() != root_) wildcards_.push_back(root_);
}

void Watch::readForSiblings() {
  if (const auto* node = root_.dyn_cast<Node*>()) nodes_[*node].standsForSiblings = true;
}

void Watch::changed(Node& node) {
  markStale(&node);
  release(std::exchange(nodes_[node].readers, 0));
}

void Watch::usersChanged(const Value& value) {
  if (readersOfUsers_.lookup(value) != 0) release(std::exchange(readersOfUsers_[value], 0));
}

void Watch::makeStale(Root root) { markStale(root.node ? Reader(root.node) : Reader(root.source)); }

void Watch::release(List list) {
  constexpr uint32_t crowd = 32;
  if (entries_[list].count > crowd)
    staleCrowds_.push_back(list);
  else
    markAll(list);
}

void Watch::markAll(List list) {
  for (; list != 0; list = entries_[list].earlier)
    markStale(entries_[list].reader);
}

void Watch::markStale(Reader reader) {
  const auto* node = reader.dyn_cast<Node*>();
  if (node ? !std::exchange(nodes_[*node].isStale, true) : staleSources_.insert(cast<Value*>(reader)).second)
    stale_.push_back(reader);
}

bool Watch::unmark(Root root) {
  return root.node ? std::exchange(nodes_[*root.node].isStale, false) : staleSources_.erase(root.source);
}

bool Watch::takeStale(FunctionRef<void(Root)> wake) {
  if (stale_.empty())
    for (const List list : std::exchange(staleCrowds_, {}))
      markAll(list);
  if (stale_.empty()) {
    for (const Reader reader : std::span(wildcards_).first(staleWildcards_))
      markStale(reader);
    wildcards_.erase(wildcards_.begin(), wildcards_.begin() + std::exchange(staleWildcards_, 0));
  }
  // The list grows meanwhile.
  for (size_t index = 0; index < stale_.size(); ++index) { // NOLINT(modernize-loop-convert)
    const Root root{stale_[index].dyn_cast<Node*>(), stale_[index].dyn_cast<Value*>()};
    if (!unmark(root) || !root.isLive()) continue;
    wake(root);
    if (root.node && std::exchange(nodes_[*root.node].standsForSiblings, false))
      for (const Value* input : root.node->inputs())
        if (input) usersChanged(*input);
  }
  return !std::exchange(stale_, {}).empty();
}

} // namespace graft::rewrite

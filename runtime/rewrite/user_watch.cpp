#include "runtime/rewrite/user_watch.h"

namespace graft::rewrite {

void UserWatch::watch(const Value& value, Root root) {
  auto& roots = watchers_[&value].roots;
  if (roots.empty() || roots.back() != root) roots.push_back(root);
}

void UserWatch::usersChanged(const Value* value, uint32_t time) {
  const auto found = watchers_.find(value);
  if (found == watchers_.end()) return;
  found->second.changedAt = time;
  if (!std::exchange(found->second.isStale, true)) stale_.push_back(value);
}

void UserWatch::takeStale(bool includesCrowds, FunctionRef<void(Root, uint32_t)> wake) {
  constexpr size_t crowd = 32;
  if (includesCrowds) llvm::append_range(stale_, std::exchange(staleCrowds_, {}));
  for (const Value* value : std::exchange(stale_, {})) {
    const auto found = watchers_.find(value);
    if (!includesCrowds && found->second.roots.size() > crowd) {
      staleCrowds_.push_back(value);
      continue;
    }
    for (const Root root : found->second.roots)
      if (root.isLive()) wake(root, found->second.changedAt);
    watchers_.erase(found);
  }
}

} // namespace graft::rewrite

// Remembers which tries asked about a value's users, so that they are repeated when the answer may differ. A
// guard can follow `users` any distance, so no search from a change could find those tries.
#pragma once

#include "graft/function_ref.h"
#include "runtime/rewrite/driver.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

namespace graft::rewrite {

/// Where a match is tried: at a node, or else at a source.
struct Root {
  Node* node = nullptr;
  Value* source = nullptr;

  explicit operator bool() const { return node || source; }
  bool operator==(const Root&) const = default;
  bool isLive() const { return node ? node->isLive() : source->isLive(); }
  Graph& graph() const { return node ? node->graph() : source->graph(); }
  std::string place() const { return node ? node->place() : placeOf(*source); }
};

class UserWatch {
public:
  void watch(const Value& value, Root root);
  void usersChanged(const Value* value, uint32_t time);

  /// Hands out and forgets the roots whose answers are stale. Those that watch a value with many others wait
  /// for `includesCrowds`: a chain of rewrites that each change it would otherwise wake them all at each
  /// link.
  void takeStale(bool includesCrowds, FunctionRef<void(Root, uint32_t changedAt)> wake);

private:
  struct Watchers {
    llvm::SmallVector<Root, 1> roots;
    uint32_t changedAt = 0;
    bool isStale = false;
  };

  llvm::DenseMap<const Value*, Watchers> watchers_;
  std::vector<const Value*> stale_, staleCrowds_;
};

} // namespace graft::rewrite

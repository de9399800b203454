#pragma once

#include "runtime/support/hash.h"

#include <llvm/ADT/DenseMap.h>

namespace graft::shape {

/// Keeps one of each kind of object, so that equal objects can be told by their addresses.
template <class T>
class InternTable {
public:
  /// The object with this hash that `matches`, or else a new one from `make`.
  template <class Matches, class Make>
  const T* intern(uint64_t hash, Matches matches, Make make) {
    // The shift keeps clear of the keys that DenseMap reserves.
    for (uint64_t key = hash >> 2;; ++key) {
      const T*& slot = objects_[key];
      if (!slot) return slot = make();
      if (matches(*slot)) return slot;
    }
  }

private:
  llvm::DenseMap<uint64_t, const T*> objects_;
};

} // namespace graft::shape

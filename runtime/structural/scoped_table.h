#pragma once

#include "graft/function_ref.h"

#include <bit>
#include <cstdint>
#include <vector>

namespace graft::passes {

/// Items by hash, for a walk through nested graphs: leaving a scope forgets what was added in it.
template <class Item>
class ScopedTable {
public:
  explicit ScopedTable(size_t expectedSize) : newest_(std::bit_ceil(expectedSize + 1)) {
    entries_.reserve(expectedSize);
  }

  void add(uint64_t hash, Item item) {
    uint32_t& newest = newest_[bucketOf(hash)];
    entries_.push_back({item, hash, newest});
    newest = entries_.size();
  }

  /// The newest item of this hash that `accepts` takes, or null. Only a few are offered, so that many equal
  /// items that must stay apart cost linear time.
  const Item* find(uint64_t hash, FunctionRef<bool(const Item&)> accepts) const {
    unsigned offersLeft = 32;
    for (uint32_t link = newest_[bucketOf(hash)]; link != 0 && offersLeft != 0;
         link = entries_[link - 1].older) {
      const Entry& entry = entries_[link - 1];
      if (entry.hash != hash) continue;
      if (accepts(entry.item)) return &entry.item;
      --offersLeft;
    }
    return nullptr;
  }

  size_t enterScope() const { return entries_.size(); }
  void leaveScope(size_t scope) {
    for (; entries_.size() > scope; entries_.pop_back())
      newest_[bucketOf(entries_.back().hash)] = entries_.back().older;
  }

private:
  /// Links count from 1; 0 is none.
  struct Entry {
    Item item;
    uint64_t hash;
    uint32_t older;
  };

  size_t bucketOf(uint64_t hash) const { return hash & (newest_.size() - 1); }

  std::vector<uint32_t> newest_;
  std::vector<Entry> entries_;
};

} // namespace graft::passes

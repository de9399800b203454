#pragma once

#include "graft/model.h"

#include <algorithm>
#include <vector>

namespace graft {

/// An entry for every Node or Value of one model, found by its id. It grows as needed, which moves the
/// entries.
template <class Key, class Entry>
class SideTable {
public:
  Entry& operator[](const Key& key) {
    if (key.id() >= entries_.size()) [[unlikely]]
      grow(key);
    return entries_[key.id()];
  }

  /// Without growing: a default entry where none was ever written.
  Entry lookup(const Key& key) const { return key.id() < entries_.size() ? entries_[key.id()] : Entry{}; }

  void reserve(size_t count) { entries_.resize(std::max(entries_.size(), count)); }
  void clear() { entries_.clear(); }

private:
  /// Past the first few, a table is likely to be needed for the whole model.
  [[gnu::noinline]] void grow(const Key& key) {
    const Model& model = key.graph().model();
    const size_t all = std::is_same_v<Key, Node> ? model.nodeIdLimit() : model.valueIdLimit();
    const size_t count = std::min(all, 16 * size_t{key.id()});
    entries_.resize(count + count / 4 + 64);
  }

  std::vector<Entry> entries_;
};

template <class Entry>
using NodeTable = SideTable<Node, Entry>;
template <class Entry>
using ValueTable = SideTable<Value, Entry>;

} // namespace graft

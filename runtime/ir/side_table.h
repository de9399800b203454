#pragma once

#include "graft/ir.h"

#include <vector>

namespace graft {

/// An entry for every Node or Value of one model, found by its id. It grows as needed, which moves the
/// entries.
template <class Key, class Entry>
class SideTable {
public:
  Entry& operator[](const Key& key) {
    if (key.id() >= entries_.size()) entries_.resize(size_t{key.id()} + key.id() / 2 + 64);
    return entries_[key.id()];
  }

  /// Without growing: a default entry where none was ever written.
  Entry lookup(const Key& key) const { return key.id() < entries_.size() ? entries_[key.id()] : Entry{}; }

  void clear() { entries_.clear(); }

private:
  std::vector<Entry> entries_;
};

template <class Entry>
using NodeTable = SideTable<Node, Entry>;
template <class Entry>
using ValueTable = SideTable<Value, Entry>;

} // namespace graft

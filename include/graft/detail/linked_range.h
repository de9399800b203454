// Ranges over the IR's intrusive lists.
#pragma once

namespace graft::detail {

struct ListEnd {};

/// Reads each item's successor before it hands out the item, which may then leave the list.
template <class Item>
struct LinkedRange {
  struct Iterator {
    Item* current;
    Item* following;

    Item& operator*() const { return *current; }
    void operator++() { *this = at(following); }
    bool operator==(ListEnd) const { return current == nullptr; }
  };

  static Iterator at(Item* item) { return {item, item ? item->next() : nullptr}; }
  Iterator begin() const { return at(first); }
  ListEnd end() const { return {}; }

  Item* first;
};

/// Asks each item for its successor only when it moves on, and so sees every change to the list.
template <class Item, Item* (Item::*step)() const>
struct LiveRange {
  struct Iterator {
    Item* current;

    Item& operator*() const { return *current; }
    void operator++() { current = (current->*step)(); }
    bool operator==(ListEnd) const { return current == nullptr; }
  };

  Iterator begin() const { return {first}; }
  ListEnd end() const { return {}; }

  Item* first;
};

} // namespace graft::detail

// The decisions from which an instance is generated. Generation is a pure function of them, so searching,
// mutating and shrinking all come down to changing a few and generating again.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

namespace graft::check {

/// Names a decision by where it is made, so that it keeps its outcome when others change.
using ChoiceKey = uint64_t;

/// Every decision's draw: what `seed` gives for its key, unless it is overridden. A draw of 0 is the
/// simplest.
struct Tape {
  uint64_t seed = 0;
  std::map<ChoiceKey, uint32_t> overrides;

  uint32_t draw(ChoiceKey key) const;
};

template <class T>
struct Weighted {
  T item;
  unsigned weight;
};

class Choices {
public:
  /// While it lives, decisions are numbered apart from those around it.
  class Scope {
  public:
    Scope(Choices& choices, uint64_t label);
    Scope(Choices& choices, std::string_view label);
    explicit Scope(Choices& choices) : Scope(choices, ~choices.count_++) {}
    Scope(const Scope&) = delete;
    ~Scope();

  private:
    Choices& choices_;
    uint64_t outerKey_, outerCount_;
  };

  explicit Choices(const Tape& tape) : tape_(tape) {}

  uint32_t bits();
  size_t below(size_t limit) { return (uint64_t{bits()} * limit) >> 32; }
  /// Both ends included; `low` if there is nothing between.
  int64_t between(int64_t low, int64_t high) { return low + below(high < low ? 1 : high - low + 1); }
  bool chance(double probability) { return bits() >= (1 - probability) * 0x1p32; }
  /// below() for a decision that sets the search's goal, such as an alternative, and is not changed to reach
  /// it.
  size_t goal(size_t limit);

  template <class T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }
  template <class T>
  T pickFrom(const std::vector<T>& items, T otherwise) {
    return items.empty() ? otherwise : items[below(items.size())];
  }
  /// The weights must not all be 0.
  template <class T>
  T weighted(llvm::ArrayRef<Weighted<T>> options) {
    size_t total = 0;
    for (const auto& option : options)
      total += option.weight;
    size_t left = below(total);
    for (; left >= options.front().weight; options = options.drop_front())
      left -= options.front().weight;
    return options.front().item;
  }
  template <class T>
  void shuffle(std::vector<T>& items) {
    const Scope scope(*this);
    for (size_t i = 0; i + 1 < items.size(); ++i)
      std::swap(items[i], items[i + below(items.size() - i)]);
  }

  /// The decisions so far, in order.
  const std::vector<ChoiceKey>& made() const { return made_; }
  const std::vector<ChoiceKey>& goals() const { return goals_; }

private:
  ChoiceKey nextKey();

  const Tape& tape_;
  uint64_t scopeKey_ = 0, count_ = 0;
  std::vector<ChoiceKey> made_, goals_;
};

} // namespace graft::check

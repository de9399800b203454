// Seeded random numbers that are the same on every platform, which those of <random> are not.
#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <numbers>
#include <utility>

namespace graft::verification {

class Random {
public:
  explicit Random(uint64_t seed) : state_(seed) {}

  /// SplitMix64.
  uint64_t bits() {
    uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  /// Both ends included.
  int64_t between(int64_t low, int64_t high) {
    return high <= low ? low : low + static_cast<int64_t>(bits() % static_cast<uint64_t>(high - low + 1));
  }
  size_t below(size_t limit) { return limit == 0 ? 0 : bits() % limit; }
  /// In [0, 1).
  double fraction() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  bool chance(double probability) { return fraction() < probability; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - fraction()));
    return radius * std::cos(2 * std::numbers::pi * fraction());
  }

  template <class T>
  T pick(std::initializer_list<T> items) {
    return std::data(items)[below(items.size())];
  }
  /// `items` must not be empty.
  template <class Range>
  const auto& pickFrom(const Range& items) {
    return *std::next(std::begin(items), below(std::size(items)));
  }
  template <class Range>
  void shuffle(Range& items) {
    for (size_t count = std::size(items); count > 1; --count)
      std::swap(items[count - 1], items[below(count)]);
  }

private:
  uint64_t state_;
};

} // namespace graft::verification

// Ranges of integers, and the integer divisions that C++ lacks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace graft::shape {

inline constexpr int64_t lowest = std::numeric_limits<int64_t>::min();
inline constexpr int64_t highest = std::numeric_limits<int64_t>::max();

/// `divisor` is positive.
constexpr int64_t floorQuotient(int64_t dividend, int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

/// Both ends are included; `lowest` and `highest` stand for no bound.
struct Interval {
  int64_t low = lowest, high = highest;

  friend Interval operator+(Interval a, Interval b) {
    return {addEnds(a.low, b.low, lowest), addEnds(a.high, b.high, highest)};
  }

  friend Interval operator*(Interval a, Interval b) {
    const auto [low, high] = std::minmax({multiplyEnds(a.low, b.low), multiplyEnds(a.low, b.high),
                                          multiplyEnds(a.high, b.low), multiplyEnds(a.high, b.high)});
    return {low, high};
  }

private:
  static int64_t addEnds(int64_t a, int64_t b, int64_t open) {
    int64_t sum = 0;
    return a == open || b == open || __builtin_add_overflow(a, b, &sum) ? open : sum;
  }

  static int64_t multiplyEnds(int64_t a, int64_t b) {
    if (a == 0 || b == 0) return 0;
    int64_t product = 0;
    const bool isOpen = a == lowest || a == highest || b == lowest || b == highest;
    if (isOpen || __builtin_mul_overflow(a, b, &product)) return (a < 0) == (b < 0) ? highest : lowest;
    return product;
  }
};

} // namespace graft::shape

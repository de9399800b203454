// What a model does with an input, which decides what data suits it.
#pragma once

#include "graft/shapes.h"

namespace graft::verification {

/// Goes by the input's name.
bool isMask(const Value& input);

/// Whether the input is added to something, as a mask of 0 and the lowest float is to the scores.
bool isBias(const Value& input);

/// Whether computed entries are appended to the input along this axis, as to a decoder's cache.
bool growsAlong(const Value& input, size_t axis, size_t rank);

struct IntegerRange {
  int64_t low, high;
};

/// Keeps indices within their table and divisors above 0. Nothing if the input is neither.
std::optional<IntegerRange> rangeFromUses(const Value& input, Shapes& shapes);

/// Whether the input's numbers are only computed with, and never become a size, a count or a position.
bool isOnlyData(const Value& input);

} // namespace graft::verification

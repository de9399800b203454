#include "runtime/shape/slice_range.h"

namespace graft::shape {
namespace {

/// No size comes near this, so a bound past it is "the end".
constexpr int64_t beyondAnySize = int64_t{1} << 62;

/// Adds `size` to a negative index.
Dim offsetOf(const NodeFacts& slice, Dim index, Dim size) {
  if (isNonNegative(index)) return index;
  if (index.upperBound() <= -beyondAnySize) return -1;
  return index + size * (slice.isPositive(-index) ? 1 : minOf(maxOf(-index, 0), 1));
}

} // namespace

bool isFarEnd(Dim bound) { return bound.lowerBound() >= beyondAnySize || bound == INT32_MAX; }

SliceRange sliceRange(const NodeFacts& slice, Dim size, Dim start, Dim end, int64_t step) {
  if (step < 0) {
    if (isFarEnd(end)) return {};
    const Dim first = isFarEnd(start) ? size - 1 : minOf(maxOf(offsetOf(slice, start, size), 0), size - 1);
    return {first, maxOf(ceilDiv(first - maxOf(offsetOf(slice, end, size), -1), -Dim(step)), 0)};
  }
  // Clamping only what can matter gives slices of one length the same expression: x[1:] and x[:-1].
  const Dim last = isFarEnd(end) ? size : minOf(offsetOf(slice, end, size), size);
  if (start.lowerBound() >= beyondAnySize) return {size, 0};
  const Dim first = offsetOf(slice, start, size);
  const Dim span = isNonNegative(first) ? last - first : minOf(last - first, last);
  return {maxOf(first, 0), maxOf(step >= beyondAnySize ? minOf(span, 1) : ceilDiv(span, step), 0)};
}

} // namespace graft::shape

#include "compiler/check/generate/constraint.h"

#include <algorithm>

namespace graft::check {

int64_t Shape::count() const {
  constexpr int64_t limit = int64_t{1} << 30;
  int64_t product = 1;
  for (const int64_t size : *this)
    product = std::min(limit, product * std::clamp<int64_t>(size, 0, limit));
  return product;
}

Shape Shape::with(int64_t axis, int64_t size) const {
  Shape result = *this;
  if (has(axis)) result[normalized(axis)] = size;
  return result;
}

Shape Shape::without(int64_t axis) const {
  return has(axis) ? slice(0, axis) + slice(normalized(axis) + 1) : *this;
}

Shape Shape::inserting(int64_t axis, int64_t size) const {
  const int64_t position = std::max<int64_t>(0, axis < 0 ? axis + rank() + 1 : axis);
  return slice(0, position) + Shape{size} + slice(position);
}

Shape Shape::slice(int64_t begin, int64_t end) const {
  const int64_t first = std::clamp<int64_t>(normalized(begin), 0, rank());
  return {this->begin() + first, this->begin() + std::clamp(normalized(end), first, rank())};
}

Shape Shape::operator+(const Shape& other) const {
  Shape result = *this;
  result.insert(result.end(), other.begin(), other.end());
  return result;
}

} // namespace graft::check

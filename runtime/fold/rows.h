// For kernels that work on whole rows along some axes.
#pragma once

#include "runtime/fold/blocks.h"
#include "runtime/fold/parallel.h"

#include <atomic>
#include <cmath>

namespace graft::fold {

/// The first input, as `count` rows of `length` elements.
struct Rows {
  /// Rows that run along `axes`.
  Rows(StaticDims dims, StaticDims axes) : view(StaticDims(), StaticDims()) {
    llvm::SmallVector<bool, 16> isAlong(dims.size());
    for (int64_t axis : axes)
      isAlong[axis] = true;
    Ints order;
    for (bool along : {false, true}) {
      for (int64_t axis = 0; axis < std::ssize(dims); ++axis) {
        if (isAlong[axis] != along) continue;
        order.push_back(axis);
        (along ? length : count) *= dims[axis];
      }
    }
    view = View::permuted(dims, order);
  }

  /// Calls `visit` with each row's number and elements, on several threads. False if one call is.
  template <class Number>
  bool forEach(Evaluation& call, FunctionRef<bool(int64_t, std::span<Number>)> visit) const {
    const Reader reader(call, 0, view);
    std::atomic<bool> defined = true;
    parallelFor(count, length, [&](int64_t begin, int64_t end) {
      llvm::SmallVector<Number, 16> elements(length);
      for (int64_t row = begin; row < end && defined; ++row) {
        reader.read(row * length, length, elements.data());
        if (!visit(row, elements)) defined = false;
      }
    });
    return defined;
  }

  View view;
  int64_t count = 1, length = 1;
};

inline Ints reducedDims(const Evaluation& call, StaticDims axes) {
  constexpr int64_t dropped = -1;
  Ints dims = toInts(call.dims());
  for (int64_t axis : axes)
    dims[axis] = call.integer("keepdims") != 0 ? 1 : dropped;
  dims.erase(std::remove(dims.begin(), dims.end(), dropped), dims.end());
  return dims;
}

/// Writes a row along the middle axis of `shape`.
template <class Number>
bool storeRow(ElementType type, const AroundAxis& shape, int64_t row, const Number* elements,
              std::byte* target) {
  const size_t width = laneWidth(type);
  target += (row / shape.inner * shape.size * shape.inner + row % shape.inner) * width;
  if (shape.inner == 1) return storeNumbers(type, elements, shape.size, target);
  for (int64_t i = 0; i < shape.size; ++i)
    if (!storeNumbers(type, elements + i, 1, target + i * shape.inner * width)) return false;
  return true;
}

/// Runtimes disagree on where NaN ranks, and a uint64 past int64 has been loaded as a negative number.
template <class Number>
bool isOrdered(ElementType type, std::span<Number> row) {
  return std::none_of(row.begin(), row.end(),
                      [=](Number x) { return std::isnan(x) || (x < 0 && type == ElementType::UInt64); });
}

template <class Term>
double sumOf(std::span<double> row, Term term) {
  double sum = 0;
  for (double x : row)
    sum += term(x);
  return sum;
}

} // namespace graft::fold

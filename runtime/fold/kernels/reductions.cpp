// Operators that work on whole rows along some axes: reductions, running totals, softmax and rankings.
#include "runtime/fold/blocks.h"
#include "runtime/fold/kernels/kernels.h"
#include "runtime/fold/parallel.h"

#include <atomic>
#include <cmath>
#include <limits>
#include <numeric>

namespace graft::fold {
namespace {

/// The first input, as `count` rows of `length` elements.
struct Rows {
  /// Rows that run along `axes`.
  Rows(Dims dims, Dims axes) : view(Dims(), Dims()) {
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
  bool forEach(Call& call, FunctionRef<bool(int64_t, std::span<Number>)> visit) const {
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

Ints reducedDims(const Call& call, Dims axes) {
  constexpr int64_t dropped = -1;
  Ints dims = toInts(call.dims());
  for (int64_t axis : axes)
    dims[axis] = call.intAttribute("keepdims") != 0 ? 1 : dropped;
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

double logSumExp(std::span<double> row) {
  if (row.empty()) return std::log(0.0);
  const double largest = *std::max_element(row.begin(), row.end());
  return largest + std::log(sumOf(row, [=](double x) { return std::exp(x - largest); }));
}

double total(Op op, std::span<double> row) {
  const auto square = [](double x) { return x * x; };
  switch (op) {
  case Op::ReduceProd: return std::accumulate(row.begin(), row.end(), 1.0, std::multiplies());
  case Op::ReduceMean: return total(Op::ReduceSum, row) / static_cast<double>(row.size());
  case Op::ReduceL1: return sumOf(row, [](double x) { return std::abs(x); });
  case Op::ReduceL2: return std::sqrt(sumOf(row, square));
  case Op::ReduceSumSquare: return sumOf(row, square);
  case Op::ReduceLogSum: return std::log(total(Op::ReduceSum, row));
  case Op::ReduceLogSumExp: return logSumExp(row);
  default: return sumOf(row, std::identity());
  }
}

/// Whether no partial result, in any order, overflows the integer type or is inexact in a double.
bool isExactInIntegers(Op op, ElementType type, std::span<double> row) {
  if (op == Op::ReduceLogSum || op == Op::ReduceLogSumExp) return false;
  const bool squares = op == Op::ReduceL2 || op == Op::ReduceSumSquare;
  const double bound = std::abs(total(op == Op::ReduceProd ? op
                                      : squares            ? Op::ReduceSumSquare
                                                           : Op::ReduceL1,
                                      row));
  return bound < std::ldexp(1.0, std::min(53, static_cast<int>(bitWidth(type)) - 1));
}

bool reduceTotals(Call& call, const Rows& rows, Dims dims) {
  const Op op = call.op();
  const ElementType type = call.type();
  if (op == Op::ReduceMean && rows.length == 0) return false;
  return call.produce(type, dims, isInteger(type) || op == Op::ReduceLogSumExp, [&](std::byte* target) {
    return rows.forEach<double>(call, [&](int64_t row, std::span<double> elements) {
      const double result = total(op, elements);
      // For these, runtimes give an infinity or NaN.
      if (op == Op::ReduceLogSumExp && !elements.empty() && !std::isfinite(result)) return false;
      return (isFloat(type) || isExactInIntegers(op, type, elements)) &&
             storeNumbers(type, &result, 1, target + row * laneWidth(type));
    });
  });
}

/// The largest or smallest of no elements.
std::optional<double> extremeOfNothing(ElementType type, bool isMax) {
  if (type == ElementType::Bool) return isMax ? 0 : 1;
  if (!isFloat(type)) return std::nullopt;
  return (isMax ? -1 : 1) * std::numeric_limits<double>::infinity();
}

template <class Number>
bool reduceExtremes(Call& call, const Rows& rows, Dims dims) {
  const bool isMax = call.op() == Op::ReduceMax;
  const ElementType type = call.type();
  return call.produceChecked(type, dims, [&](std::byte* target) {
    return rows.forEach<Number>(call, [&](int64_t row, std::span<Number> elements) {
      std::byte* lane = target + row * laneWidth(type);
      if (elements.empty()) {
        const auto extreme = extremeOfNothing(type, isMax);
        return extreme && storeNumbers(type, &*extreme, 1, lane);
      }
      const auto [least, most] = std::minmax_element(elements.begin(), elements.end());
      return isOrdered(type, elements) && storeNumbers(type, &*(isMax ? most : least), 1, lane);
    });
  });
}

bool reduce(Call& call) {
  const Op op = call.op();
  const bool isExtreme = op == Op::ReduceMax || op == Op::ReduceMin;
  Ints axes = call.list("axes").value_or(Ints());
  const bool skipsWithoutAxes = call.intAttribute("noop_with_empty_axes") != 0;
  // On empty data, ONNX Runtime overlooks that attribute, and negative axes.
  const bool isDisputed =
      call.input(0).elementCount() == 0 &&
      (skipsWithoutAxes || std::any_of(axes.begin(), axes.end(), [](int64_t axis) { return axis < 0; }));
  if (isDisputed || !normalizeAxes(axes, call.dims().size())) return false;
  if (axes.empty()) {
    // Runtimes disagree on whether the others still square, or take a magnitude or a logarithm.
    if (skipsWithoutAxes)
      return (isExtreme || op == Op::ReduceSum || op == Op::ReduceMean || op == Op::ReduceProd) &&
             call.giveReshaped(call.dims());
    axes = firstAxes(call.dims().size());
  }
  const Rows rows(call.dims(), axes);
  const Ints dims = reducedDims(call, axes);
  if (!isExtreme) return reduceTotals(call, rows, dims);
  return isFloat(call.type()) ? reduceExtremes<double>(call, rows, dims)
                              : reduceExtremes<int64_t>(call, rows, dims);
}

template <class Number>
bool findExtremes(Call& call) {
  const auto axis = call.axis();
  if (!axis || call.input(0).elementCount() == 0) return false;
  const bool isMax = call.op() == Op::ArgMax, takesLast = call.intAttribute("select_last_index") != 0;
  return call.produceChecked(ElementType::Int64, reducedDims(call, Ints{*axis}), [&](std::byte* target) {
    return Rows(call.dims(), Ints{*axis}).forEach<Number>(call, [&](int64_t row, std::span<Number> x) {
      int64_t best = 0;
      for (int64_t i = 1; i < std::ssize(x); ++i)
        if (x[i] == x[best] ? takesLast : (x[i] > x[best]) == isMax) best = i;
      reinterpret_cast<int64_t*>(target)[row] = best;
      return isOrdered(call.type(), x);
    });
  });
}

/// `Arithmetic` is the element type's own, or uint64_t so that integers wrap.
template <class Number, class Arithmetic>
bool accumulateAlong(Call& call, int64_t axis) {
  const bool isSum = call.op() == Op::CumSum;
  const bool isExclusive = call.intAttribute("exclusive") != 0,
             isReversed = call.intAttribute("reverse") != 0;
  const AroundAxis shape(call.dims(), axis);
  return call.produce(call.type(), call.dims(), [&](std::byte* target) {
    Rows(call.dims(), Ints{axis}).forEach<Number>(call, [&](int64_t row, std::span<Number> elements) {
      Arithmetic running = isSum ? 0 : 1;
      for (size_t step = 0; step < elements.size(); ++step) {
        Number& element = elements[isReversed ? elements.size() - 1 - step : step];
        const auto before = running, next = static_cast<Arithmetic>(element);
        running = isSum ? running + next : running * next;
        element = static_cast<Number>(isExclusive ? before : running);
      }
      return storeRow(call.type(), shape, row, elements.data(), target);
    });
  });
}

bool accumulate(Call& call) {
  const auto axis = normalize(call.scalar<int64_t>(1), std::ssize(call.dims()));
  if (!axis || call.input(1).rank() > 1) return false;
  if (call.type() == ElementType::Double) return accumulateAlong<double, double>(call, *axis);
  return isFloat(call.type()) ? accumulateAlong<float, float>(call, *axis)
                              : accumulateAlong<int64_t, uint64_t>(call, *axis);
}

bool normalizeRow(Op op, std::span<double> row) {
  const auto best = std::max_element(row.begin(), row.end());
  const double largest = *best;
  // A row that is all masked is NaN in some runtimes and zero in others.
  if (!isOrdered(ElementType::Double, row) || std::isinf(largest)) return false;
  const double sum = sumOf(row, [=](double x) { return std::exp(x - largest); });
  for (double& x : row) {
    if (op == Op::Hardmax)
      x = &x == &*best ? 1 : 0;
    else
      x = op == Op::Softmax ? std::exp(x - largest) / sum : x - largest - std::log(sum);
  }
  return true;
}

bool softmax(Call& call) {
  const auto axis = call.axis();
  if (!axis) return false;
  // Before opset 13, a row took in all the axes from `axis` on.
  Ints dims = toInts(call.dims());
  if (call.version() < 13) {
    dims[*axis] = product(call.dims().subspan(*axis));
    dims.resize(*axis + 1);
  }
  const AroundAxis shape(dims, *axis);
  return call.produceChecked(call.type(), call.dims(), [&](std::byte* target) {
    return Rows(dims, Ints{*axis}).forEach<double>(call, [&](int64_t row, std::span<double> elements) {
      return normalizeRow(call.op(), elements) && storeRow(call.type(), shape, row, elements.data(), target);
    });
  });
}

bool lpNormalization(Call& call) {
  const auto axis = call.axis();
  const int64_t p = call.intAttribute("p");
  if (!axis || (p != 1 && p != 2) || call.input(0).elementCount() == 0) return false;
  const AroundAxis shape(call.dims(), *axis);
  return call.produce(call.type(), call.dims(), [&](std::byte* target) {
    Rows(call.dims(), Ints{*axis}).forEach<double>(call, [&](int64_t row, std::span<double> elements) {
      const double norm = total(p == 1 ? Op::ReduceL1 : Op::ReduceL2, elements);
      for (double& x : elements)
        x = norm == 0 ? 0 : x / norm;
      return storeRow(call.type(), shape, row, elements.data(), target);
    });
  });
}

template <class Number>
bool topK(Call& call) {
  const auto axis = call.axis();
  const int64_t k = call.input(1) ? call.scalar<int64_t>(1) : call.intAttribute("k");
  if (!axis || call.input(0).elementCount() == 0 || k < (call.input(1) ? 0 : 1) || k > call.dims()[*axis] ||
      (call.input(1) && call.input(1).rank() != 1) || (call.intAttribute("sorted", 1) == 0 && k > 1))
    return false;
  const bool wantsLargest = call.intAttribute("largest", 1) != 0;
  Ints dims = toInts(call.dims());
  dims[*axis] = k;
  const AroundAxis shape(dims, *axis);
  std::vector<int64_t> indices;
  const auto rank = [&](std::byte* values) {
    indices.resize(product(dims));
    return Rows(call.dims(), Ints{*axis}).forEach<Number>(call, [&](int64_t row, std::span<Number> x) {
      if (!isOrdered(call.type(), x)) return false;
      Ints order = firstAxes(x.size());
      std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](int64_t a, int64_t b) {
        return x[a] == x[b] ? a < b : (x[a] > x[b]) == wantsLargest;
      });
      std::vector<Number> best(k);
      std::transform(order.begin(), order.begin() + k, best.begin(), [&](int64_t index) { return x[index]; });
      storeRow(ElementType::Int64, shape, row, order.data(), reinterpret_cast<std::byte*>(indices.data()));
      return storeRow(call.type(), shape, row, best.data(), values);
    });
  };
  return call.produceChecked(call.type(), dims, rank) && call.give(Tensor::of<int64_t>(dims, indices));
}

} // namespace

Kernel reductionKernel(Op op) {
  switch (op) {
  case Op::ReduceSum:
  case Op::ReduceProd:
  case Op::ReduceMean:
  case Op::ReduceMax:
  case Op::ReduceMin:
  case Op::ReduceL1:
  case Op::ReduceL2:
  case Op::ReduceSumSquare:
  case Op::ReduceLogSum:
  case Op::ReduceLogSumExp: return reduce;
  case Op::ArgMax:
  case Op::ArgMin:
    return [](Call& call) {
      return isFloat(call.type()) ? findExtremes<double>(call) : findExtremes<int64_t>(call);
    };
  case Op::CumSum:
  case Op::CumProd: return accumulate;
  case Op::Softmax:
  case Op::LogSoftmax:
  case Op::Hardmax: return softmax;
  case Op::LpNormalization: return lpNormalization;
  case Op::TopK:
    return [](Call& call) { return isFloat(call.type()) ? topK<double>(call) : topK<int64_t>(call); };
  default: return nullptr;
  }
}

} // namespace graft::fold

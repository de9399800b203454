// Operators that sum up along axes.
#include "runtime/fold/rows.h"
#include "runtime/ops/family.h"

#include <limits>
#include <numeric>

namespace graft::ops {
namespace {

/// All of the input's contents, reduced to one element.
Dim total(const Inference& call) {
  const Dims elements = call.input(0).contents().value_or(Dims());
  if (elements.empty()) return Dim::unknown();
  Dim result = elements[0];
  for (const Dim element : elements.subspan(1)) {
    switch (call.op()) {
    case Op::ReduceSum: result = result + element; break;
    case Op::ReduceProd: result = result * element; break;
    case Op::ReduceMin: result = minOf(result, element); break;
    case Op::ReduceMax: result = maxOf(result, element); break;
    default: return Dim::unknown();
    }
  }
  return fitted(result, call.outputType());
}

void inferReduce(Inference& call) {
  const std::optional<Dims> shape = call.shape(0);
  const bool keepsDims = call.integer("keepdims") != 0;
  const std::optional<Ints> given = call.gives("axes") ? call.staticList("axes") : Ints();
  if (given && given->empty() && call.integer("noop_with_empty_axes")) return call.set(0, shape);
  if (!shape) return given && given->empty() && !keepsDims ? call.set(0, Dims()) : void();

  const std::optional<Ints> axes = call.axes(given, shape->size());
  if (!axes) return keepsDims ? call.set(0, unknownDims(shape->size())) : void();
  const DimVector result = reduced(
      *shape, [&](int64_t axis) { return axes->empty() || llvm::is_contained(*axes, axis); }, keepsDims);
  const Op op = call.op();
  const bool isFollowed =
      op == Op::ReduceSum || op == Op::ReduceProd || op == Op::ReduceMin || op == Op::ReduceMax;
  call.set(0, result, isFollowed && !call.input(0).elements.empty() ? DimVector{total(call)} : DimVector());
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

bool reduceTotals(Evaluation& call, const Rows& rows, StaticDims dims) {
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
bool reduceExtremes(Evaluation& call, const Rows& rows, StaticDims dims) {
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

bool foldReduce(Evaluation& call) {
  const Op op = call.op();
  const bool isExtreme = op == Op::ReduceMax || op == Op::ReduceMin;
  Ints axes = call.list("axes").value_or(Ints());
  const bool skipsWithoutAxes = call.integer("noop_with_empty_axes") != 0;
  // On empty data, ONNX Runtime overlooks that attribute, and negative axes.
  const bool isDisputed =
      call.input(0).elementCount() == 0 &&
      (skipsWithoutAxes || std::any_of(axes.begin(), axes.end(), [](int64_t axis) { return axis < 0; }));
  if (isDisputed || !allFromFront(axes, call.dims().size())) return false;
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

void mapReduce(AxisMapper& mapper) {
  const auto axes = mapper.gives("axes") ? mapper.axes(mapper.staticList("axes"), mapper.rank()) : Ints();
  if (!axes) return;
  const bool reducesAll = axes->empty() && mapper.integer("noop_with_empty_axes") == 0;
  mapReducing(mapper, reducesAll ? firstAxes(mapper.rank()) : *axes, mapper.integer("keepdims") != 0);
  mapper.worksAlong("axes", *axes);
}

/// `Arithmetic` is the element type's own, or uint64_t so that integers wrap.
template <class Number, class Arithmetic>
bool accumulateAlong(Evaluation& call, int64_t axis) {
  const bool isSum = call.op() == Op::CumSum;
  const bool isExclusive = call.integer("exclusive") != 0, isReversed = call.integer("reverse") != 0;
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

bool foldAccumulation(Evaluation& call) {
  const auto axis = fromFront(call.scalar<int64_t>(1), std::ssize(call.dims()));
  if (!axis || call.input(1).rank() > 1) return false;
  if (call.type() == ElementType::Double) return accumulateAlong<double, double>(call, *axis);
  return isFloat(call.type()) ? accumulateAlong<float, float>(call, *axis)
                              : accumulateAlong<int64_t, uint64_t>(call, *axis);
}

void mapAccumulation(AxisMapper& mapper) {
  const std::optional<int64_t> given = mapper.scalar(1).asStatic();
  const auto axis = given ? fromFront(*given, std::ssize(mapper.shape(0))) : std::nullopt;
  if (!axis) return mapMixed(mapper);
  const Labels labels = mapper.label(0);
  mapper.setRole(labels[*axis], Role::Mixed);
  mapper.setResults(labels);
}

void inferLoss(Inference& call) {
  call.set(0, call.text("reduction") == "none" ? call.shape(1) : Dims());
  call.set(1, call.shape(0));
}

void inferDet(Inference& call) {
  const std::optional<Dims> shape = call.shape(0, 2);
  if (!shape) return;
  call.requireEqual(call.dim(0, -2), call.dim(0, -1));
  call.set(0, shape->first(shape->size() - 2));
}

} // namespace

Records reductionsRecords() {
  static constexpr Record records[] = {
      {Op::CumProd, {}, inferSameShape, foldAccumulation, mapAccumulation},
      {Op::CumSum, {}, inferSameShape, foldAccumulation, mapAccumulation},
      {Op::Det, {}, inferDet},
      {Op::LogCumSumExp, {}, inferSameShape},
      {Op::NegativeLogLikelihoodLoss, {}, inferLoss},
      {Op::ReduceL1, {Reduction}, inferReduce, foldReduce, mapReduce},
      {Op::ReduceL2, {Reduction}, inferReduce, foldReduce, mapReduce},
      {Op::ReduceLogSum, {Reduction}, inferReduce, foldReduce, mapReduce},
      {Op::ReduceLogSumExp, {Reduction}, inferReduce, foldReduce, mapReduce},
      {Op::ReduceMax, {Reduction}, inferReduce, foldReduce, mapReduce},
      {Op::ReduceMean, {Reduction}, inferReduce, foldReduce, mapReduce},
      {Op::ReduceMin, {Reduction}, inferReduce, foldReduce, mapReduce},
      {Op::ReduceProd, {Reduction}, inferReduce, foldReduce, mapReduce},
      {Op::ReduceSum, {Reduction}, inferReduce, foldReduce, mapReduce},
      {Op::ReduceSumSquare, {Reduction}, inferReduce, foldReduce, mapReduce},
      {Op::SoftmaxCrossEntropyLoss, {}, inferLoss},
  };
  return records;
}

} // namespace graft::ops

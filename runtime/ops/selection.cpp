// Operators that pick elements by their values.
#include "runtime/fold/rows.h"
#include "runtime/ops/family.h"

namespace graft::ops {
namespace {

void inferArgExtreme(Inference& call) {
  const std::optional<Dims> shape = call.shape(0);
  const auto axis = shape ? call.axis(call.integer("axis"), shape->size()) : std::nullopt;
  if (!axis) return;
  const auto isReduced = [&](int64_t other) { return other == static_cast<int64_t>(*axis); };
  call.set(0, reduced(*shape, isReduced, call.integer("keepdims") != 0));
}

template <class Number>
bool findExtremes(Evaluation& call) {
  const auto axis = call.axis();
  if (!axis || call.input(0).elementCount() == 0) return false;
  const bool isMax = call.op() == Op::ArgMax, takesLast = call.integer("select_last_index") != 0;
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

bool foldArgExtreme(Evaluation& call) {
  return isFloat(call.type()) ? findExtremes<double>(call) : findExtremes<int64_t>(call);
}

void mapArgExtreme(AxisMapper& mapper) {
  if (const std::optional<int64_t> axis = mapper.worksAlongAxis())
    mapReducing(mapper, {*axis}, mapper.integer("keepdims") != 0);
}

void inferTopK(Inference& call) {
  const std::optional<Dims> shape = call.shape(0);
  const auto axis = shape ? call.axis(call.integer("axis"), shape->size()) : std::nullopt;
  if (!axis) return;
  DimVector result = copyOf(*shape);
  const Dim k = call.version() < 10 ? call.integer("k") : call.scalar(1);
  if (proveLessEqual(k, result[*axis]) == Truth::False)
    return call.contradict(concat("k is ", k.str(), ", but the axis has ", result[*axis].str()));
  result[*axis] = k.isUnknown() ? call.atMost(result[*axis]) : k;
  call.set(0, result);
  call.set(1, result);
}

template <class Number>
bool topK(Evaluation& call) {
  const auto axis = call.axis();
  const int64_t k = call.input(1) ? call.scalar<int64_t>(1) : call.integer("k");
  if (!axis || call.input(0).elementCount() == 0 || k < (call.input(1) ? 0 : 1) || k > call.dims()[*axis] ||
      (call.input(1) && call.input(1).rank() != 1) || (call.integer("sorted", 1) == 0 && k > 1))
    return false;
  const bool wantsLargest = call.integer("largest", 1) != 0;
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

bool foldTopK(Evaluation& call) { return isFloat(call.type()) ? topK<double>(call) : topK<int64_t>(call); }

void mapTopK(AxisMapper& mapper) {
  if (const std::optional<int64_t> axis = mapper.worksAlongAxis()) mapReducing(mapper, {*axis}, true);
}

void inferNonZero(Inference& call) {
  const Facts& x = call.input(0);
  // Runtimes differ on whether a scalar has one axis here, or none.
  const Dim rank = x.dims.empty() ? Dim::unknown() : Dim(std::ssize(x.dims));
  call.set(0, {rank, call.atMost(x.elementCount())});
}

bool foldNonZero(Evaluation& call) {
  const ElementType type = call.type();
  // Runtimes disagree on the shape for a scalar.
  if (call.dims().empty() || !(isFloat(type) || isInteger(type) || type == ElementType::Bool)) return false;
  const std::vector<double> elements = numbersOf<double>(call, 0);
  const int64_t count = std::ssize(elements) - std::count(elements.begin(), elements.end(), 0.0);
  return call.produce(ElementType::Int64, Ints{std::ssize(call.dims()), count}, [&](std::byte* target) {
    auto* column = reinterpret_cast<int64_t*>(target);
    Ints position(call.dims().size());
    for (double element : elements) {
      if (element != 0) {
        for (size_t axis = 0; axis < position.size(); ++axis)
          column[axis * count] = position[axis];
        ++column;
      }
      nextPosition(position, call.dims());
    }
  });
}

void mapNonZero(AxisMapper& mapper) {
  mapper.label(0);
  mapper.setResults(mapper.newLabels(2, Role::Added));
}

void inferUnique(Inference& call) {
  const std::optional<Dims> shape = call.shape(0);
  const bool hasAxis = call.attribute("axis") != nullptr;
  const auto axis = shape && hasAxis ? call.axis(call.integer("axis"), shape->size()) : std::nullopt;
  const Dim candidates = axis ? (*shape)[*axis] : hasAxis ? Dim::unknown() : call.input(0).elementCount();
  const Dim count = call.atMost(candidates);
  if (axis)
    call.set(0, concatenated({shape->first(*axis), {{count}}, shape->subspan(*axis + 1)}));
  else if (!hasAxis)
    call.set(0, {count});
  call.set(1, {count});
  call.set(2, {candidates});
  call.set(3, {count});
}

void inferNonMaxSuppression(Inference& call) { call.set(0, {call.atMost(call.input(1).elementCount()), 3}); }

} // namespace

Records selectionRecords() {
  static constexpr Record records[] = {
      {Op::ArgMax, {}, inferArgExtreme, foldArgExtreme, mapArgExtreme},
      {Op::ArgMin, {}, inferArgExtreme, foldArgExtreme, mapArgExtreme},
      {Op::NonMaxSuppression, {}, inferNonMaxSuppression},
      {Op::NonZero, {}, inferNonZero, foldNonZero, mapNonZero},
      {Op::TopK, {}, inferTopK, foldTopK, mapTopK},
      {Op::Unique, {}, inferUnique},
  };
  return records;
}

} // namespace graft::ops

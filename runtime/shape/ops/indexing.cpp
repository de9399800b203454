// Operators that pick elements, by index or by value.
#include "runtime/shape/ops/functions.h"
#include "runtime/support/text.h"

#include <numeric>

namespace graft::shape {
namespace {

/// No size comes near this, so a bound past it is "the end".
constexpr int64_t beyondAnySize = int64_t{1} << 62;

/// ONNX Runtime also takes the largest int32 for the end, whatever the size and the direction.
bool isFarEnd(Dim bound) { return bound.lowerBound() >= beyondAnySize || bound == INT32_MAX; }

/// Adds `size` to a negative index.
Dim fromFront(const Call& call, Dim index, Dim size) {
  if (isNonNegative(index)) return index;
  if (index.upperBound() <= -beyondAnySize) return -1;
  return index + size * (call.isPositive(-index) ? 1 : minOf(maxOf(-index, 0), 1));
}

void inferSlice(Call& call) {
  const std::optional<Dims> shape = call.shape(0);
  if (!shape) return;
  std::optional<DimVector> starts = call.list("starts", 1), ends = call.list("ends", 2);
  std::optional<IntVector> axes;
  if (call.gives("axes", 3)) {
    axes = call.staticList("axes", 3);
  } else if (starts) {
    axes.emplace(starts->size());
    std::iota(axes->begin(), axes->end(), 0);
  }
  axes = call.axes(std::move(axes), shape->size());
  if (!axes) return call.set(0, unknownDims(shape->size()));

  const size_t count = axes->size();
  if (!starts) starts = unknownDims(count);
  if (!ends) ends = unknownDims(count);
  const DimVector steps = call.has(4) ? call.list(4).value_or(unknownDims(count)) : DimVector(count, 1);
  if (starts->size() != count || ends->size() != count || steps.size() != count)
    return call.contradict("starts, ends, axes and steps differ in length");

  DimVector result = copyOf(*shape), firsts(shape->size(), 0), strides(shape->size(), 1);
  for (size_t i = 0; i < count; ++i) {
    const int64_t axis = (*axes)[i];
    if (steps[i] == 0) return call.contradict("a step is 0");
    if (steps[i].upperBound() < 0 && isFarEnd((*ends)[i])) call.dispute();
    SliceRange range;
    if (steps[i].isStatic())
      range = sliceRange(call, (*shape)[axis], (*starts)[i], (*ends)[i], steps[i].value());
    result[axis] = range.count.isUnknown() ? call.atMost((*shape)[axis]) : range.count;
    firsts[axis] = range.first;
    strides[axis] = steps[i];
  }
  const auto element = [&](Index index) {
    IntVector source;
    for (size_t axis = 0; axis < index.size(); ++axis) {
      const Dim position = firsts[axis] + strides[axis] * index[axis];
      if (!position.isStatic()) return Dim::unknown();
      source.push_back(position.value());
    }
    return elementAt(call.input(0), source);
  };
  call.set(0, result, call.input(0).elements.empty() ? DimVector() : generate(result, element));
}

void inferGather(Call& call) {
  const std::optional<Dims> data = call.shape(0, 1), indices = call.shape(1);
  const auto axis = data && indices ? call.axis(call.integer("axis"), data->size()) : std::nullopt;
  if (!axis) return;
  const Dim size = (*data)[*axis];
  for (const Dim index : call.input(1).contents().value_or(Dims()))
    if (index.isStatic() && size.isStatic() &&
        (index.value() >= size.value() || index.value() < -size.value()))
      return call.contradict(concat("index ", index.value(), " is out of range for a dim of ", size.value()));

  const DimVector result = concatenated({data->first(*axis), *indices, data->subspan(*axis + 1)});
  const auto element = [&](Index index) {
    const Dim chosen = elementAt(call.input(1), index.subspan(*axis, indices->size()));
    if (!chosen.isStatic() || !call.input(1).contents()) return Dim::unknown();
    IntVector source(index.begin(), index.begin() + *axis);
    source.push_back(chosen.value() < 0 ? chosen.value() + size.value() : chosen.value());
    source.append(index.begin() + *axis + indices->size(), index.end());
    return elementAt(call.input(0), source);
  };
  call.set(0, result, call.input(0).elements.empty() ? DimVector() : generate(result, element));
}

void inferGatherND(Call& call) {
  const std::optional<Dims> data = call.shape(0, 1), indices = call.shape(1, 1);
  if (!data || !indices || !indices->back().isStatic()) return;
  const int64_t batchDims = call.integer("batch_dims"), depth = indices->back().value();
  if (batchDims < 0 || depth > std::ssize(*data) - batchDims)
    return call.contradict(concat("indices of length ", depth, " do not fit rank ", data->size()));
  call.set(0, concatenated({indices->first(indices->size() - 1), data->subspan(batchDims + depth)}));
}

void inferNonZero(Call& call) {
  const Facts& x = call.input(0);
  // Runtimes differ on whether a scalar has one axis here, or none.
  const Dim rank = x.dims.empty() ? Dim::unknown() : Dim(std::ssize(x.dims));
  call.set(0, {rank, call.atMost(x.elementCount())});
}

void inferCompress(Call& call) {
  const auto selected = [&](Dim available) {
    const std::optional<Dims> flags = call.input(1).contents();
    if (!flags || !std::ranges::all_of(*flags, &Dim::isStatic) ||
        proveLessEqual(std::ssize(*flags), available) != Truth::True)
      return call.atMost(call.input(1).hasRank && !available.isUnknown() ? minOf(available, call.dim(1, 0))
                                                                         : available);
    return Dim(std::ssize(*flags) - llvm::count(*flags, Dim(0)));
  };
  if (!call.attribute("axis")) return call.set(0, {selected(call.input(0).elementCount())});
  const std::optional<Dims> shape = call.shape(0);
  const auto axis = shape ? call.axis(call.integer("axis"), shape->size()) : std::nullopt;
  if (!axis) return;
  DimVector result = copyOf(*shape);
  result[*axis] = selected(result[*axis]);
  call.set(0, result);
}

void inferUnique(Call& call) {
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

void inferTopK(Call& call) {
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

void inferNonMaxSuppression(Call& call) { call.set(0, {call.atMost(call.input(1).elementCount()), 3}); }

} // namespace

SliceRange sliceRange(const Call& call, Dim size, Dim start, Dim end, int64_t step) {
  if (step < 0) {
    if (isFarEnd(end)) return {};
    const Dim first = isFarEnd(start) ? size - 1 : minOf(maxOf(fromFront(call, start, size), 0), size - 1);
    return {first, maxOf(ceilDiv(first - maxOf(fromFront(call, end, size), -1), -Dim(step)), 0)};
  }
  // Clamping only what can matter gives slices of one length the same expression: x[1:] and x[:-1].
  const Dim last = isFarEnd(end) ? size : minOf(fromFront(call, end, size), size);
  if (start.lowerBound() >= beyondAnySize) return {size, 0};
  const Dim first = fromFront(call, start, size);
  const Dim span = isNonNegative(first) ? last - first : minOf(last - first, last);
  return {maxOf(first, 0), maxOf(step >= beyondAnySize ? minOf(span, 1) : ceilDiv(span, step), 0)};
}

void addIndexing(FunctionTable& table) {
  table.add(Op::Slice, inferSlice);
  table.add(Op::Gather, inferGather);
  table.add(Op::GatherElements, [](Call& call) { call.set(0, call.shape(1)); });
  table.add(Op::GatherND, inferGatherND);
  table.add({Op::Scatter, Op::ScatterElements, Op::ScatterND, Op::TensorScatter}, inferSameShape);
  table.add(Op::NonZero, inferNonZero);
  table.add(Op::Compress, inferCompress);
  table.add(Op::Unique, inferUnique);
  table.add(Op::TopK, inferTopK);
  table.add(Op::NonMaxSuppression, inferNonMaxSuppression);
}

} // namespace graft::shape

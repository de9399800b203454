// Operators that take a tensor apart along an axis, or join its parts.
#include "runtime/fold/deferred.h"
#include "runtime/fold/fold.h"
#include "runtime/ops/family.h"
#include "runtime/shape/dim/expression.h"
#include "runtime/shape/slice_range.h"

#include <llvm/ADT/Sequence.h>

#include <cstring>
#include <numeric>

namespace graft::ops {
namespace {

/// What a Slice says of each axis that it names.
struct SliceBounds {
  Ints axes;
  DimVector starts, ends, steps;

  /// Nothing if the axes are not known. The lists may still differ in length.
  static std::optional<SliceBounds> of(const NodeFacts& slice) {
    const std::optional<DimVector> starts = slice.list("starts");
    std::optional<Ints> axes = slice.staticList("axes");
    if (!slice.gives("axes") && starts) axes = firstAxes(starts->size());
    if (!axes) return std::nullopt;
    const DimVector unknown = unknownDims(axes->size());
    return SliceBounds{*axes, starts.value_or(unknown), slice.list("ends").value_or(unknown),
                       slice.gives("steps") ? slice.list("steps").value_or(unknown)
                                            : DimVector(axes->size(), 1)};
  }

  bool agreeInLength() const {
    return llvm::all_equal({axes.size(), starts.size(), ends.size(), steps.size()});
  }

  SliceRange range(const NodeFacts& slice, size_t i, Dim size) const {
    return steps[i].isStatic() && steps[i] != 0
               ? sliceRange(slice, size, starts[i], ends[i], steps[i].value())
               : SliceRange();
  }
};

void inferSlice(Inference& call) {
  const std::optional<Dims> shape = call.shape(0);
  if (!shape) return;
  const std::optional<SliceBounds> bounds = SliceBounds::of(call);
  const std::optional<Ints> axes = bounds ? call.axes(bounds->axes, shape->size()) : std::nullopt;
  if (!axes) return call.set(0, unknownDims(shape->size()));
  if (!bounds->agreeInLength()) return call.contradict("starts, ends, axes and steps differ in length");

  DimVector result = copyOf(*shape), firsts(shape->size(), 0), strides(shape->size(), 1);
  for (const auto [i, axis, step] : llvm::enumerate(*axes, bounds->steps)) {
    if (step == 0) return call.contradict("a step is 0");
    if (step.upperBound() < 0 && isFarEnd(bounds->ends[i])) call.dispute();
    const SliceRange range = bounds->range(call, i, (*shape)[axis]);
    result[axis] = range.count.isUnknown() ? call.atMost((*shape)[axis]) : range.count;
    firsts[axis] = range.first;
    strides[axis] = step;
  }
  const auto element = [&](Index index) {
    Ints source;
    for (size_t axis = 0; axis < index.size(); ++axis) {
      const Dim position = firsts[axis] + strides[axis] * index[axis];
      if (!position.isStatic()) return Dim::unknown();
      source.push_back(position.value());
    }
    return elementAt(call.input(0), source);
  };
  call.set(0, result, call.input(0).elements.empty() ? DimVector() : generate(result, element));
}

/// What a Slice takes along one axis.
struct AxisSlice {
  int64_t begin, step, count;
};

std::optional<AxisSlice> sliceAxis(int64_t size, int64_t start, int64_t end, int64_t step) {
  if (step == 0) return std::nullopt;
  // Going backwards, ONNX Runtime takes these ends for "to the first element", and ONNX for "nothing".
  if (step < 0 && (end == INT32_MAX || end == INT64_MAX)) return std::nullopt;
  if (size == 0) return AxisSlice{0, 1, 0};
  // Runtimes disagree on whether this takes the first element or nothing.
  if (step < 0 && start < -size) return std::nullopt;
  if (start < 0) start += size;
  if (end < 0) end += size;
  step = std::clamp(step, -size, size);
  start = std::clamp<int64_t>(start, 0, step > 0 ? size : size - 1);
  end = step > 0 ? std::clamp(end, start, size) : std::clamp<int64_t>(end, -1, start);
  const int64_t count = ceilDiv(std::abs(end - start), std::abs(step));
  return AxisSlice{start, count > 1 ? step : 1, count};
}

/// For each axis of the data. Nothing if the operands are not valid.
std::optional<llvm::SmallVector<AxisSlice, 6>> slicesOf(Evaluation& call) {
  const auto starts = call.list("starts"), ends = call.list("ends");
  if (!starts || !ends || call.dims().empty()) return std::nullopt;
  const size_t count = starts->size();
  Ints axes = call.list("axes").value_or(firstAxes(count));
  const Ints steps = call.list("steps").value_or(Ints(count, 1));
  if (ends->size() != count || axes.size() != count || steps.size() != count ||
      !allFromFront(axes, call.dims().size()))
    return std::nullopt;
  llvm::SmallVector<AxisSlice, 6> slices;
  for (int64_t size : call.dims())
    slices.push_back({0, 1, size});
  for (size_t i = 0; i < count; ++i) {
    const auto taken = sliceAxis(call.dims()[axes[i]], (*starts)[i], (*ends)[i], steps[i]);
    if (!taken) return std::nullopt;
    slices[axes[i]] = *taken;
  }
  return slices;
}

bool foldSlice(Evaluation& call) {
  const auto slices = slicesOf(call);
  if (!slices) return false;
  Ints dims, strides = stridesOf(call.dims());
  int64_t offset = 0;
  for (const AxisSlice& taken : *slices) {
    offset += taken.begin * strides[dims.size()];
    strides[dims.size()] *= taken.step;
    dims.push_back(taken.count);
  }
  return call.giveView(dims, View(dims, strides, offset));
}

void mapSlice(AxisMapper& mapper) {
  std::optional<SliceBounds> bounds = SliceBounds::of(mapper);
  if (!bounds || !bounds->agreeInLength() || !allFromFront(bounds->axes, mapper.rank())) return;
  Labels labels = mapper.label(0);
  for (const auto [i, axis] : llvm::enumerate(bounds->axes)) {
    const auto [first, count] = bounds->range(mapper, i, mapper.dim(0, axis));
    const Label operand = std::exchange(labels[axis], mapper.newLabel());
    mapper.addWindow({labels[axis], operand, count, 0, first, bounds->steps[i]});
  }
  mapper.setResults(labels);
  mapper.worksAlong("axes", bounds->axes);
}

/// The size of each part of an axis of size `total`. Those that `split` gives may be too few or too many.
DimVector splitSizes(const NodeFacts& split, Dim total) {
  const int64_t count = std::max<int64_t>(std::ssize(split.node().outputs()), 1);
  if (split.gives("split")) {
    if (const Value* list = split.node().input(1); list && list->constant() && readsLongList(split.node()))
      if (const auto numbers = list->constant()->toInts()) return {numbers->begin(), numbers->end()};
    const std::optional<DimVector> sizes = split.list("split");
    return sizes && !sizes->empty() ? *sizes : unknownDims(count);
  }
  // Before opset 18 the parts are equal; since then the last may be smaller.
  if (split.version() < 18) return DimVector(count, floorDiv(total, count));
  if (split.integer("num_outputs", count) != count) return unknownDims(count);
  DimVector sizes(count, ceilDiv(total, count));
  sizes.back() = total - sizes.back() * (count - 1);
  return sizes;
}

void inferSplit(Inference& call) {
  const std::optional<Dims> shape = call.shape(0);
  const auto axis = shape ? call.axis(call.integer("axis"), shape->size()) : std::nullopt;
  if (!axis) return;
  const DimVector sizes = splitSizes(call, (*shape)[*axis]);
  if (sizes.size() != call.outputCount())
    return call.contradict(
        concat(counted(sizes.size(), "size"), " for ", counted(call.outputCount(), "output")));
  if (call.gives("split"))
    call.requireEqual((*shape)[*axis], std::accumulate(sizes.begin(), sizes.end(), Dim(0)));
  DimVector part = copyOf(*shape);
  Dim start = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    part[*axis] = sizes[i];
    if (start.isStatic() && start.value() < INT32_MAX)
      setMoved(call, i, part, [&](Ints& index) { index[*axis] += start.value(); });
    else
      call.set(i, part);
    start = start + sizes[i];
  }
}

std::optional<Ints> splitSizesOf(Evaluation& call, int64_t axis) {
  const auto count = static_cast<int64_t>(call.outputCount());
  int64_t left = call.dims()[axis];
  const bool mayBeUneven = call.attribute("num_outputs") != nullptr;
  if (auto sizes = call.list("split")) {
    for (int64_t size : *sizes) {
      if (size < 0 || size > left) return std::nullopt;
      left -= size;
    }
    return left == 0 && std::ssize(*sizes) == count && !mayBeUneven ? sizes : std::nullopt;
  }
  if (call.version() >= 18 ? call.integer("num_outputs") != count : left % count != 0) return std::nullopt;
  Ints sizes(count, ceilDiv(left, count));
  sizes.back() = left - (count - 1) * sizes[0];
  if (mayBeUneven && sizes.back() <= 0) return std::nullopt;
  return sizes;
}

// Each piece is a Slice, so that it can be deferred alone.
bool foldSplit(Evaluation& call) {
  const auto axis = call.axis();
  const auto sizes = axis ? splitSizesOf(call, *axis) : std::nullopt;
  if (!sizes || !call.canAfford(call.type(), call.dims())) return false;
  Tensor whole = call.input(0);
  // Small pieces are computed at once, and each would read all of the data again.
  if ((whole.isDeferred() || whole.fileRange()) && whole.byteSize() / sizes->size() < leastDeferredBytes) {
    auto bytes = whole.read();
    if (!bytes) return false;
    whole = Tensor(call.type(), call.dims(), *std::move(bytes));
  }
  int64_t begin = 0;
  for (int64_t size : *sizes) {
    if (!call.give(slice(whole, *axis, begin, begin + size))) return false;
    begin += size;
  }
  return true;
}

void mapSplit(AxisMapper& mapper) {
  const std::optional<int64_t> axis = mapper.worksAlongAxis();
  if (!axis) return;
  const DimVector sizes = splitSizes(mapper, mapper.dim(0, *axis));
  if (sizes.size() != mapper.map.outputs.size()) return;
  Labels labels = mapper.label(0);
  const Label whole = labels[*axis];
  mapper.setRole(whole, Role::Joined);
  Dim offset = 0;
  for (const auto [position, size] : llvm::enumerate(sizes)) {
    mapper.addWindow({labels[*axis] = mapper.newLabel(), whole, size, 0, offset});
    mapper.setResult(position, labels);
    offset = offset + size;
  }
}

Dim concatenatedElement(const Inference& call, size_t axis, Index index) {
  Ints source(index.begin(), index.end());
  for (size_t i = 0; i < call.inputCount(); ++i) {
    const std::optional<int64_t> size = call.dim(i, static_cast<int64_t>(axis)).asStatic();
    if (!size) break;
    if (source[axis] < *size) return elementAt(call.input(i), source);
    source[axis] -= *size;
  }
  return Dim::unknown();
}

void inferConcat(Inference& call) {
  std::optional<size_t> rank;
  bool hasElements = false;
  for (size_t i = 0; i < call.inputCount(); ++i) {
    if (!rank) rank = call.input(i).rank();
    hasElements |= !call.input(i).elements.empty();
  }
  const auto axis = rank ? call.axis(call.integer("axis"), *rank) : std::nullopt;
  if (!axis) return;
  // ONNX Runtime does not hold an empty operand to the shape of the others.
  const auto isEmpty = [&](size_t i) { return llvm::is_contained(call.input(i).dims, Dim(0)); };
  const bool areAllEmpty = llvm::all_of(llvm::seq(call.inputCount()), isEmpty);
  DimVector result = unknownDims(*rank), lengths;
  for (size_t i = 0; i < call.inputCount(); ++i) {
    const std::optional<Dims> shape = call.shape(i, *rank, *rank);
    lengths.push_back(shape ? (*shape)[*axis] : Dim::unknown());
    for (size_t k = 0; shape && k < *rank; ++k)
      if (k != *axis && (!isEmpty(i) || areAllEmpty)) result[k] = call.requireEqual(result[k], (*shape)[k]);
  }
  result[*axis] = shape::sumOf(lengths);
  const auto element = [&](Index index) { return concatenatedElement(call, *axis, index); };
  call.set(0, result, hasElements ? generate(result, element) : DimVector());
}

bool foldConcat(Evaluation& call) {
  const auto axis = call.axis();
  if (!axis) return false;
  Ints dims = toInts(call.dims());
  int64_t total = 0;
  for (const Tensor& piece : call.inputs()) {
    if (piece.rank() != dims.size()) return false;
    dims[*axis] = piece.dims()[*axis];
    total += dims[*axis];
    if (!areEqual(dims, piece.dims()) || total > maxElementCount) return false;
  }
  dims[*axis] = total;
  if (call.inputs().size() == 1) return call.giveReshaped(dims);
  return call.produce(call.type(), dims, [&](std::byte* target) {
    const AroundAxis shape(dims, *axis);
    const size_t step = shape.inner * laneWidth(call.type());
    for (size_t position = 0; position < call.inputs().size(); ++position) {
      const size_t length = call.input(position).dims()[*axis] * step;
      if (length == 0) continue;
      const std::byte* source = call.lanes(position);
      for (int64_t row = 0; row < shape.outer; ++row)
        std::memcpy(target + row * total * step, source + row * length, length);
      target += length;
    }
  });
}

void mapConcat(AxisMapper& mapper) {
  // ONNX Runtime does not hold an empty operand to the shape of the others.
  const auto isEmpty = [&](size_t position) { return llvm::is_contained(mapper.shape(position), Dim(0)); };
  size_t model = 0;
  while (model + 1 < mapper.inputCount() && isEmpty(model))
    ++model;
  const std::optional<int64_t> axis = mapper.axis(mapper.rank(model));
  if (!axis) return;
  const Labels result = mapper.newLabels(mapper.rank(model));
  mapper.setRole(result[*axis], Role::Joined);
  Dim first = 0;
  for (size_t position = 0; position < mapper.inputCount(); ++position) {
    DimVector expected = copyOf(mapper.shape(model));
    expected[*axis] = mapper.dim(position, *axis);
    if (isEmpty(position) && proveEqual(mapper.shape(position), expected) == Truth::False) continue;
    Labels part = result;
    mapper.addWindow({result[*axis], part[*axis] = mapper.newLabel(), expected[*axis], first});
    mapper.label(position, part);
    first = first + expected[*axis];
  }
  mapper.setResults(result);
  if (llvm::all_of(mapper.map.inputs, std::identity())) mapper.worksAlongAxis();
}

} // namespace

Records slicingRecords() {
  static constexpr Record records[] = {
      {Op::Concat, {Movement}, inferConcat, foldConcat, mapConcat},
      {Op::Slice, {Movement}, inferSlice, foldSlice, mapSlice},
      {Op::Split, {Movement}, inferSplit, foldSplit, mapSplit},
  };
  return records;
}

} // namespace graft::ops

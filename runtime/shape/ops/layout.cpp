// Operators that join, part, repeat or reorder whole axes.
#include "runtime/shape/ops/functions.h"
#include "runtime/support/text.h"

#include <llvm/ADT/Sequence.h>

#include <numeric>

namespace graft::shape {
namespace {

/// Sets an output each of whose elements is one of the first input's; `locate` turns its index into that
/// one's.
void setMoved(Call& call, size_t position, Dims shape, FunctionRef<void(IntVector&)> locate) {
  const auto element = [&](Index index) {
    IntVector source(index.begin(), index.end());
    locate(source);
    return elementAt(call.input(0), source);
  };
  call.set(position, shape, call.input(0).elements.empty() ? DimVector() : generate(shape, element));
}

void inferTranspose(Call& call) {
  const std::span<const int64_t> given = call.integers("perm");
  const std::optional<Dims> shape = given.empty() ? call.shape(0) : call.shape(0, given.size(), given.size());
  if (!shape) return given.empty() ? void() : call.set(0, unknownDims(given.size()));
  IntVector order(given.begin(), given.end());
  for (size_t axis = shape->size(); given.empty() && axis-- > 0;)
    order.push_back(static_cast<int64_t>(axis));
  const std::optional<IntVector> permutation = call.axes(order, shape->size());
  if (!permutation) return call.contradict(concat("perm [", join(order, ","), "] is not a permutation"));
  DimVector result;
  for (const int64_t axis : *permutation)
    result.push_back((*shape)[axis]);
  setMoved(call, 0, result, [&](IntVector& index) {
    const IntVector moved = index;
    for (size_t axis = 0; axis < moved.size(); ++axis)
      index[(*permutation)[axis]] = moved[axis];
  });
}

Dim concatenatedElement(const Call& call, size_t axis, Index index) {
  IntVector source(index.begin(), index.end());
  for (size_t i = 0; i < call.inputCount(); ++i) {
    const std::optional<int64_t> size = call.dim(i, static_cast<int64_t>(axis)).asStatic();
    if (!size) break;
    if (source[axis] < *size) return elementAt(call.input(i), source);
    source[axis] -= *size;
  }
  return Dim::unknown();
}

void inferConcat(Call& call) {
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
  DimVector result = unknownDims(*rank);
  result[*axis] = 0;
  for (size_t i = 0; i < call.inputCount(); ++i) {
    const std::optional<Dims> shape = call.shape(i, *rank, *rank);
    if (!shape) result[*axis] = Dim::unknown();
    for (size_t k = 0; shape && k < *rank; ++k) {
      if (k == *axis)
        result[k] = result[k] + (*shape)[k];
      else if (!isEmpty(i) || areAllEmpty)
        result[k] = call.requireEqual(result[k], (*shape)[k]);
    }
  }
  const auto element = [&](Index index) { return concatenatedElement(call, *axis, index); };
  call.set(0, result, hasElements ? generate(result, element) : DimVector());
}

DimVector splitSizes(Call& call, Dim total) {
  const auto count = static_cast<int64_t>(call.outputCount());
  if (!call.gives("split", 1)) {
    // Before opset 18 the parts are equal; since then the last may be smaller.
    if (call.version() < 18) return DimVector(count, floorDiv(total, count));
    if (call.integer("num_outputs", count) != count) return unknownDims(count);
    DimVector sizes(count, ceilDiv(total, count));
    sizes.back() = total - sizes.back() * (count - 1);
    return sizes;
  }
  std::optional<DimVector> sizes = call.list("split", 1);
  if (!sizes || sizes->empty()) return unknownDims(count);
  if (std::ssize(*sizes) != count) {
    call.contradict(concat(counted(sizes->size(), "size"), " for ", counted(count, "output")));
    return unknownDims(count);
  }
  call.requireEqual(total, std::accumulate(sizes->begin(), sizes->end(), Dim(0)));
  return *std::move(sizes);
}

void inferSplit(Call& call) {
  const std::optional<Dims> shape = call.shape(0);
  const auto axis = shape ? call.axis(call.integer("axis"), shape->size()) : std::nullopt;
  if (!axis) return;
  const DimVector sizes = splitSizes(call, (*shape)[*axis]);
  DimVector part = copyOf(*shape);
  Dim start = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    part[*axis] = sizes[i];
    if (start.isStatic() && start.value() < INT32_MAX)
      setMoved(call, i, part, [&](IntVector& index) { index[*axis] += start.value(); });
    else
      call.set(i, part);
    start = start + sizes[i];
  }
}

void inferExpand(Call& call) {
  const std::optional<Dims> shape = call.shape(0);
  const std::optional<DimVector> target = call.list(1);
  if (!shape || !target) return;
  DimVector result = copyOf(*shape);
  call.broadcast(result, *target);
  setMoved(call, 0, result, [](IntVector&) {});
}

void inferTile(Call& call) {
  const std::optional<Dims> shape = call.shape(0);
  if (!shape) return;
  DimVector result = call.list(1).value_or(unknownDims(shape->size()));
  if (result.size() != shape->size())
    return call.contradict(concat(counted(result.size(), "repeat"), " for rank ", shape->size()));
  for (size_t axis = 0; axis < result.size(); ++axis)
    result[axis] = result[axis] * (*shape)[axis];
  setMoved(call, 0, result, [&](IntVector& index) {
    for (size_t axis = 0; axis < index.size(); ++axis)
      index[axis] %= (*shape)[axis].value();
  });
}

void inferPad(Call& call) {
  const std::optional<Dims> shape = call.shape(0);
  if (!shape) return;
  IntVector allAxes(shape->size());
  std::iota(allAxes.begin(), allAxes.end(), 0);
  const auto axes = call.has(3) ? call.axes(call.staticList("axes", 3), shape->size()) : allAxes;
  if (!axes) return call.set(0, unknownDims(shape->size()));
  const DimVector pads = call.list("pads", 1).value_or(unknownDims(2 * axes->size()));
  if (pads.size() != 2 * axes->size())
    return call.contradict(concat(counted(pads.size(), "pad"), " for rank ", axes->size()));
  DimVector result = copyOf(*shape);
  for (size_t i = 0; i < axes->size(); ++i)
    result[(*axes)[i]] = result[(*axes)[i]] + pads[i] + pads[i + axes->size()];
  call.set(0, result);
}

void inferDepthToSpace(Call& call) {
  const Dim block = call.integer("blocksize");
  if (const std::optional<Dims> x = call.shape(0, 4, 4))
    call.set(0, {(*x)[0], floorDiv((*x)[1], block * block), (*x)[2] * block, (*x)[3] * block});
}

void inferSpaceToDepth(Call& call) {
  const Dim block = call.integer("blocksize");
  if (const std::optional<Dims> x = call.shape(0, 4, 4))
    call.set(0, {(*x)[0], (*x)[1] * block * block, floorDiv((*x)[2], block), floorDiv((*x)[3], block)});
}

} // namespace

void addLayout(FunctionTable& table) {
  table.add(Op::Transpose, inferTranspose);
  table.add(Op::Concat, inferConcat);
  table.add(Op::Split, inferSplit);
  table.add(Op::Expand, inferExpand);
  table.add(Op::Tile, inferTile);
  table.add(Op::Pad, inferPad);
  table.add(Op::DepthToSpace, inferDepthToSpace);
  table.add(Op::SpaceToDepth, inferSpaceToDepth);
  table.add({Op::ReverseSequence, Op::Trilu}, inferSameShape);
}

} // namespace graft::shape

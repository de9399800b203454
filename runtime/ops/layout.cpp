// Operators that reorder or repeat whole axes.
#include "runtime/ops/family.h"

namespace graft::ops {
namespace {

/// `perm`, or else all axes in reverse. Nothing unless it is a permutation, counted from the front.
std::optional<Ints> permutationOf(const ParameterReader& node, size_t rank) {
  if (!node.attribute("perm")) return Ints(llvm::reverse(firstAxes(rank)));
  const Ints given = toInts(node.integers("perm"));
  Ints axes = given;
  return axes.size() == rank && allFromFront(axes, rank) && axes == given ? std::optional(axes)
                                                                          : std::nullopt;
}

void inferTranspose(Inference& call) {
  const std::span<const int64_t> given = call.integers("perm");
  const std::optional<Dims> shape = given.empty() ? call.shape(0) : call.shape(0, given.size(), given.size());
  if (!shape) return given.empty() ? void() : call.set(0, unknownDims(given.size()));
  Ints order(given.begin(), given.end());
  for (size_t axis = shape->size(); given.empty() && axis-- > 0;)
    order.push_back(static_cast<int64_t>(axis));
  const std::optional<Ints> permutation = call.axes(order, shape->size());
  if (!permutation) return call.contradict(concat("perm [", join(order, ","), "] is not a permutation"));
  DimVector result;
  for (const int64_t axis : *permutation)
    result.push_back((*shape)[axis]);
  setMoved(call, 0, result, [&](Ints& index) {
    const Ints moved = index;
    for (size_t axis = 0; axis < moved.size(); ++axis)
      index[(*permutation)[axis]] = moved[axis];
  });
}

bool foldTranspose(Evaluation& call) {
  const auto permutation = permutationOf(call, call.dims().size());
  if (!permutation) return false;
  Ints dims;
  for (int64_t axis : *permutation)
    dims.push_back(call.dims()[axis]);
  return call.giveView(dims, View::permuted(call.dims(), *permutation));
}

void mapTranspose(AxisMapper& mapper) {
  const std::optional<Ints> permutation = permutationOf(mapper, mapper.rank());
  if (!permutation) return;
  const Labels data = mapper.label(0);
  mapper.setResults(Labels(llvm::map_range(*permutation, [&](int64_t axis) { return data[axis]; })));
}

void inferExpand(Inference& call) {
  const std::optional<Dims> shape = call.shape(0);
  const std::optional<DimVector> target = call.list(1);
  if (!shape || !target) return;
  DimVector result = copyOf(*shape);
  call.broadcast(result, *target);
  setMoved(call, 0, result, [](Ints&) {});
}

bool foldExpand(Evaluation& call) {
  auto dims = call.list("shape");
  return dims && broadcastWith(*dims, call.dims()) && areReasonable(*dims) &&
         call.giveView(*dims, View::broadcast(call.dims(), *dims));
}

void mapExpand(AxisMapper& mapper) {
  const std::optional<DimVector> target = mapper.list("shape");
  if (!target) return;
  const Labels result = mapper.newLabels(std::max(mapper.rank(), target->size()));
  mapper.broadcast(0, result);
  mapper.setResults(result);
  mapper.map.sizesParameter = "shape";
}

void inferTile(Inference& call) {
  const std::optional<Dims> shape = call.shape(0);
  if (!shape) return;
  DimVector result = call.list(1).value_or(unknownDims(shape->size()));
  if (result.size() != shape->size())
    return call.contradict(concat(counted(result.size(), "repeat"), " for rank ", shape->size()));
  for (size_t axis = 0; axis < result.size(); ++axis)
    result[axis] = result[axis] * (*shape)[axis];
  setMoved(call, 0, result, [&](Ints& index) {
    for (size_t axis = 0; axis < index.size(); ++axis)
      index[axis] %= (*shape)[axis].value();
  });
}

bool foldTile(Evaluation& call) {
  const auto repeats = call.list("repeats");
  if (!repeats || repeats->size() != call.dims().size()) return false;
  Ints from, to, dims;
  for (size_t axis = 0; axis < repeats->size(); ++axis) {
    from.append({1, call.dims()[axis]});
    to.append({(*repeats)[axis], call.dims()[axis]});
    if (!areReasonable(StaticDims(to).last(2))) return false;
    dims.push_back(product(StaticDims(to).last(2)));
  }
  return areReasonable(to) && call.giveView(dims, View::broadcast(from, to));
}

void mapTile(AxisMapper& mapper) {
  const std::optional<DimVector> repeats = mapper.list("repeats");
  if (!repeats || repeats->size() != mapper.rank()) return;
  Labels labels = mapper.label(0);
  for (const auto [label, size, count] : llvm::zip(labels, mapper.shape(0), *repeats)) {
    if (count == 1) continue;
    mapper.setRole(label, Role::Fixed);
    label = mapper.newLabel(size == 1 ? Role::Shared : Role::Fixed);
  }
  mapper.setResults(labels);
  mapper.map.sizesParameter = "repeats";
}

void inferDepthToSpace(Inference& call) {
  const Dim block = call.integer("blocksize");
  if (const std::optional<Dims> x = call.shape(0, 4, 4))
    call.set(0, {(*x)[0], floorDiv((*x)[1], block * block), (*x)[2] * block, (*x)[3] * block});
}

void inferSpaceToDepth(Inference& call) {
  const Dim block = call.integer("blocksize");
  if (const std::optional<Dims> x = call.shape(0, 4, 4))
    call.set(0, {(*x)[0], (*x)[1] * block * block, floorDiv((*x)[2], block), floorDiv((*x)[3], block)});
}

/// The `blocksize` of DepthToSpace or SpaceToDepth, if it and the input's rank are valid.
std::optional<int64_t> blockSizeOf(const Evaluation& call) {
  const int64_t block = call.integer("blocksize");
  if (call.dims().size() != 4 || block < 1 || !areReasonable(Ints{block, block, product(call.dims())}))
    return std::nullopt;
  return call.input(0).elementCount() == 0 ? std::nullopt : std::optional(block);
}

bool foldDepthToSpace(Evaluation& call) {
  const auto block = blockSizeOf(call);
  const std::string_view mode = call.text("mode", "DCR");
  if (!block || call.dims()[1] % (*block * *block) != 0 || (mode != "DCR" && mode != "CRD")) return false;
  const int64_t b = *block, n = call.dims()[0], c = call.dims()[1] / (b * b), h = call.dims()[2],
                w = call.dims()[3];
  return call.giveView(Ints{n, c, h * b, w * b},
                       mode == "DCR" ? View::permuted(Ints{n, b, b, c, h, w}, Ints{0, 3, 4, 1, 5, 2})
                                     : View::permuted(Ints{n, c, b, b, h, w}, Ints{0, 1, 4, 2, 5, 3}));
}

bool foldSpaceToDepth(Evaluation& call) {
  const auto block = blockSizeOf(call);
  const std::string_view mode = call.text("mode", "DCR");
  if (!block || call.dims()[2] % *block != 0 || call.dims()[3] % *block != 0) return false;
  if (mode != "DCR" && mode != "CRD") return false;
  const int64_t b = *block, n = call.dims()[0], c = call.dims()[1], h = call.dims()[2] / b,
                w = call.dims()[3] / b;
  const Ints order = mode == "DCR" ? Ints{0, 3, 5, 1, 2, 4} : Ints{0, 1, 3, 5, 2, 4};
  return call.giveView(Ints{n, c * b * b, h, w}, View::permuted(Ints{n, c, h, b, w, b}, order));
}

} // namespace

Records layoutRecords() {
  static constexpr Record records[] = {
      {Op::DepthToSpace, {Movement}, inferDepthToSpace, foldDepthToSpace, mapBatch},
      {Op::Expand, {Movement}, inferExpand, foldExpand, mapExpand},
      {Op::SpaceToDepth, {Movement}, inferSpaceToDepth, foldSpaceToDepth, mapBatch},
      {Op::Tile, {Movement}, inferTile, foldTile, mapTile},
      {Op::Transpose, {Movement, Permutation}, inferTranspose, foldTranspose, mapTranspose},
  };
  return records;
}

} // namespace graft::ops

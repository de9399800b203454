#include "runtime/quant/layout.h"

#include "graft/shapes.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::quant {
namespace {

/// How many operators may lie between a weight and the one that multiplies by it.
constexpr int maxDistance = 4;

std::optional<WeightAxes> axesOf(const Value& value, size_t rank, int distance);

std::optional<WeightAxes> axesBeforeTranspose(const Node& node, size_t rank, int distance) {
  const std::optional<WeightAxes> after = axesOf(*node.output(), rank, distance);
  if (!after) return std::nullopt;
  const auto permutation = node.intsAttribute("perm");
  if (permutation && permutation->size() != rank) return std::nullopt;
  const auto source = [&](size_t axis) {
    return permutation ? axisWithin((*permutation)[axis], rank) : std::optional(rank - 1 - axis);
  };
  const auto output = source(after->output);
  const auto input = source(after->input);
  if (!output || !input || output == input) return std::nullopt;
  return WeightAxes{*output, *input, after->isStack && std::min(*output, *input) == rank - 2};
}

std::optional<WeightAxes> axesAt(const Use& use, size_t rank, int distance) {
  const Node& node = *use.user();
  const bool isFirst = use.index() == 0;
  if (use.index() > 1 || !node.output()) return std::nullopt;
  switch (node.op()) {
  case Op::Conv: return isFirst ? std::nullopt : std::optional(WeightAxes{0, 1});
  case Op::ConvTranspose: return isFirst ? std::nullopt : std::optional(WeightAxes{1, 0});
  case Op::Gemm:
  case Op::MatMul: {
    if (isFirst && !use.value()->constant()) return std::nullopt;
    const bool isTransposed = node.intAttribute(isFirst ? "transA" : "transB").value_or(0) != 0;
    return isFirst == isTransposed ? WeightAxes{rank - 1, rank - 2, rank > 2}
                                   : WeightAxes{rank - 2, rank - 1, rank > 2};
  }
  case Op::Transpose: return axesBeforeTranspose(node, rank, distance + 1);
  case Op::Identity:
  case Op::Cast: return axesOf(*node.output(), rank, distance + 1);
  case Op::Gather: {
    // Picking matrices from a stack changes only the axes in front of them.
    if (!isFirst || rank < 3 || node.intAttribute("axis") != 0) return std::nullopt;
    const std::optional<WeightAxes> picked = axesOf(*node.output(), rank, distance + 1);
    return picked && picked->isStack ? picked : std::nullopt;
  }
  default: return std::nullopt;
  }
}

std::optional<WeightAxes> axesOf(const Value& value, size_t rank, int distance) {
  if (rank < 2 || distance > maxDistance) return std::nullopt;
  std::optional<WeightAxes> found;
  const Node* first = nullptr;
  for (const Use& use : value.uses()) {
    const Node* user = use.userIn(value.graph());
    if (!user || use.isGraphOutput() || (first && !user->isBefore(*first))) continue;
    if (const std::optional<WeightAxes> axes = axesAt(use, rank, distance)) {
      found = axes;
      first = user;
    }
  }
  return found;
}

/// Without a consumer to say: a weight's first axis if it has `count` indices, else the only axis that has.
std::optional<Grid> gridBySize(const Sizes& sizes, int64_t count, bool isWeight) {
  const auto axis = std::ranges::find(sizes, count);
  const bool isStackOfRows = isWeight && sizes.size() == 3 && sizes[1] == 1 && count == sizes[0] * sizes[2];
  if (axis == sizes.end() && isStackOfRows) return Grid{{sizes[0], 1}, {1, 0}, {sizes[2], 1}};
  if (axis == sizes.end()) return std::nullopt;
  if (std::ranges::count(sizes, count) > 1 && !(isWeight && axis == sizes.begin())) return std::nullopt;
  Grid grid = uncutGrid(sizes);
  grid[axis - sizes.begin()].block = 1;
  return grid;
}

} // namespace

std::optional<Sizes> sizesOf(const Value& value) {
  if (const Tensor* tensor = value.constant() ? value.constant() : value.initializer())
    return Sizes(tensor->dims().begin(), tensor->dims().end());
  auto* shapes = value.graph().model().extension<Shapes>();
  Sizes sizes;
  if (const std::optional<Dims> shape = shapes ? shapes->shape(value) : std::nullopt) {
    for (const Dim dim : *shape)
      sizes.push_back(dim.asStatic().value_or(-1));
  } else if (value.type() && value.type()->shape) {
    for (const DeclaredDim& dim : *value.type()->shape)
      sizes.push_back(dim.size.value_or(-1));
  } else {
    return std::nullopt;
  }
  return sizes;
}

std::string textOf(const Sizes& sizes) {
  return concat('[', join(sizes, ",", [](int64_t size) { return size < 0 ? "?" : concat(size); }), ']');
}

std::optional<Layout> Layout::of(const Value& value) {
  std::optional<Sizes> sizes = sizesOf(value);
  if (!sizes) return std::nullopt;
  return Layout{*sizes, axesOf(value, sizes->size(), 0), value.constant() || value.isInitializer()};
}

Grid Layout::weightGrid(int64_t block, bool stacked) const {
  Grid grid = uncutGrid(sizes);
  if (!axes) return grid;
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    const bool isCut = axis == axes->output || (stacked && axes->isStack);
    grid[axis] = Extent::cut(sizes[axis], axis == axes->input ? block : isCut ? 1 : 0);
  }
  return grid;
}

std::optional<Grid> Layout::gridOfList(int64_t count, std::optional<int64_t> block) const {
  if (!axes) return block.value_or(0) == 0 ? gridBySize(sizes, count, isWeight) : std::nullopt;
  for (const bool stacked : {true, false}) {
    const int64_t blocks = std::max<int64_t>(count / cellCount(weightGrid(0, stacked)), 1);
    if (!block && sizes[axes->input] % blocks != 0) continue;
    Grid grid = weightGrid(block.value_or(std::max<int64_t>(sizes[axes->input] / blocks, 0)), stacked);
    if (cellCount(grid) == count) return grid;
  }
  return std::nullopt;
}

bool Layout::listsByColumn(const Grid& grid) const { return axes && grid.size() == 2 && axes->output == 1; }

std::string Layout::str() const {
  return concat("its shape is ", textOf(sizes), ", ",
                axes ? concat("with the channels on axis ", axes->output)
                     : "and no Conv, Gemm or MatMul says which axis has the channels");
}

} // namespace graft::quant

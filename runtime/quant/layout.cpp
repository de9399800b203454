#include "runtime/quant/layout.h"

#include "runtime/ops/axis_map.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::quant {
namespace {

/// How many operators may lie between a weight and the one that multiplies by it.
constexpr int maxDistance = 4;

std::optional<WeightAxes> axesOf(const Value& value, size_t rank, int distance);

/// A weight's axes do not depend on the rank of what it meets, so that is supposed rather than inferred.
std::optional<ops::AxisMap> axisMapAround(const Node& node, size_t rank) {
  const shape::DimVector dims(rank, Dim::unknown());
  const Facts operand{.kind = Type::Kind::Tensor, .hasRank = true, .dims = dims};
  const Facts indices{.kind = Type::Kind::Tensor, .hasRank = true, .dims = Dims(dims).first(1)};
  return ops::axisMapOf(node, [&](size_t position) -> const Facts& {
    return position > 1                           ? shape::FactStore::omitted
           : position == 1 && node.is(Op::Gather) ? indices
                                                  : operand;
  });
}

// Which operators count is part of the file format: with others, a stored list would be read in another way.
bool multipliesByWeight(const Use& use) {
  const Op op = use.user()->op();
  if (op == Op::Conv || op == Op::ConvTranspose) return use.index() == 1;
  return (op == Op::Gemm || op == Op::MatMul) &&
         (use.index() == 1 || (use.index() == 0 && use.value()->constant()));
}

bool passesWeightOn(const Use& use) {
  const Op op = use.user()->op();
  return use.index() == 0 && (hasTrait(op, Trait::Permutation) || op == Op::Identity || op == Op::Cast ||
                              (op == Op::Gather && use.user()->intAttribute("axis") == 0));
}

std::optional<WeightAxes> axesAt(const Use& use, size_t rank, int distance) {
  const Node& node = *use.user();
  const bool multiplies = multipliesByWeight(use);
  const auto map =
      node.output() && (multiplies || passesWeightOn(use)) ? axisMapAround(node, rank) : std::nullopt;
  if (!map) return std::nullopt;
  const ops::AxisMap::Tensor& weight = *map->inputs[use.index()];
  if (multiplies) {
    const auto isSummed = [&](ops::Label label) { return map->roles[label] == ops::Role::Reduced; };
    const ops::Label *first = weight.labels.begin(), *matrix = first + weight.broadcastRank;
    return WeightAxes{static_cast<size_t>(std::find_if_not(matrix, first + rank, isSummed) - first),
                      static_cast<size_t>(std::find_if(matrix, first + rank, isSummed) - first),
                      matrix != first};
  }
  const std::optional<WeightAxes> after = axesOf(*node.output(), rank, distance + 1);
  // A Gather may only pick matrices from a stack.
  if (!after || (node.is(Op::Gather) && !after->isStack)) return std::nullopt;
  const size_t output = *weight.axisOf(map->result()[after->output]),
               input = *weight.axisOf(map->result()[after->input]);
  return WeightAxes{output, input, after->isStack && std::min(output, input) == rank - 2};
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

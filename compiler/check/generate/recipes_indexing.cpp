// Operators that pick or pad by positions.
#include "compiler/check/generate/recipes.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace graft::check {
namespace {

Ints firstAxes(int64_t count) {
  Ints axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

/// A position in an axis, or past its end, in any of the ways to write it.
int64_t sliceBound(Choices& choices, int64_t position, int64_t size) {
  const Choices::Scope scope(choices);
  const bool isRewritten = choices.chance(0.4);
  if (position < 0) return choices.pick({INT64_MIN, -size - 1, -INT64_MAX});
  if (position >= size)
    return isRewritten ? choices.pick<int64_t>({INT64_MAX, INT64_MAX, size + 1, INT32_MAX}) : size;
  return !isRewritten ? position : position - size - (position == 0 ? choices.between(0, 1) : 0);
}

/// The first position that a slice takes, and the one past its last, in rising order.
std::pair<int64_t, int64_t> sliceRange(Choices& choices, int64_t size, std::optional<int64_t> wantedLength) {
  const Choices::Scope scope(choices);
  if (wantedLength && *wantedLength <= size) {
    const int64_t first =
        choices.pick<int64_t>({0, size - *wantedLength, choices.between(0, size - *wantedLength)});
    return {first, first + *wantedLength};
  }
  const int64_t first = choices.pick<int64_t>({0, 0, size / 2, choices.between(0, size - 1)});
  const int64_t last =
      choices.pick<int64_t>({size, size, std::max(size / 2, first + 1), choices.between(first + 1, size)});
  return choices.chance(0.05) ? std::pair(last, first) : std::pair(first, last);
}

void slice(Site& site) {
  Constraint data = likeResult(site, 1, 4);
  data.indexLike = site.constraint.indexLike;
  const Shape larger = site.sampler.shape(data);
  const int64_t grown = site.choices.between(0, larger.rank() - 1);
  data.shape =
      larger.with(grown, larger.dim(grown) * site.choices.pick({1, 2, 2}) + site.choices.pick({0, 0, 1}));
  const Shape shape = site.input(0, data);

  std::optional<int64_t> count;
  for (const std::string_view name : {"starts", "ends", "axes", "steps"})
    count = count ? count : site.length(name);
  Ints axes = site.sampler.axes(shape.rank(), count);
  if (axes.size() == 1 && shape.has(grown) && !site.choices.chance(0.4))
    axes[0] = site.sampler.spelled(grown, shape.rank());
  axes = *site.integers("axes", axes, firstAxes(std::ssize(axes)));

  Ints steps;
  const bool isStrided = site.choices.chance(0.6);
  for (const int64_t draw : site.sampler.integers(std::ssize(axes), 0, 5))
    steps.push_back(isStrided ? std::array{1, 1, 2, -1, 3, -2}[draw] : 1);
  steps = *site.integers("steps", steps, Ints(axes.size(), 1));

  const Choices::Scope scope(site.choices);
  Ints starts;
  Ints ends;
  for (const auto& [axis, step] : llvm::zip(axes, steps)) {
    const bool hasConstraint =
        site.constraint.shape && site.constraint.shape->rank() == shape.rank() && !site.choices.chance(0.3);
    const auto [first, last] =
        sliceRange(site.choices, shape.dim(axis),
                   hasConstraint ? std::optional(site.constraint.shape->dim(axis)) : std::nullopt);
    starts.push_back(sliceBound(site.choices, step > 0 ? first : last - 1, shape.dim(axis)));
    ends.push_back(sliceBound(site.choices, step > 0 ? last : first - 1, shape.dim(axis)));
  }
  site.integers("starts", starts);
  site.integers("ends", ends);
}

Ints indicesInto(Site& site, int64_t size, int64_t count) {
  const Choices::Scope scope(site.choices);
  if (size == 0 && count != 0) site.generator.fail();
  const int64_t lowest = site.choices.chance(0.35) && site.opset() >= 11 ? -size : 0;
  if (!site.choices.chance(0.4) || size == 0) return site.sampler.integers(count, lowest, size - 1);
  // Runs and strides, which rules turn into slices.
  const int64_t first = site.choices.chance(0.5) ? site.choices.between(lowest, size - 1) : 0;
  const int64_t step = site.choices.pick({1, 1, 1, 2});
  Ints indices;
  while (std::ssize(indices) < count)
    indices.push_back((first + step * std::ssize(indices)) % size);
  return indices;
}

void gather(Site& site) {
  const std::optional<Shape>& wanted = site.constraint.shape;
  if (wanted && site.choices.chance(0.8)) {
    const int64_t indexRank = site.choices.between(0, std::min<int64_t>(wanted->rank(), 1));
    const int64_t rank = wanted->rank() - indexRank + 1;
    const int64_t given = site.integer("axis", site.sampler.axis(rank));
    const int64_t axis = given < 0 ? given + rank : given;
    const Shape data =
        wanted->slice(0, axis) + Shape{site.sampler.positiveSize()} + wanted->slice(axis + indexRank);
    const Shape indices = wanted->slice(axis, axis + indexRank);
    site.contents(
        1, indices,
        indicesInto(site, site.input(0, {.shape = data, .indexLike = site.constraint.indexLike}).dim(given),
                    indices.count()));
    return;
  }
  const Shape data = site.input(0, {.minRank = 1, .maxRank = 4});
  const int64_t size = data.dim(site.integer("axis", site.sampler.axis(data.rank())));
  const Shape indices = site.choices.pick(
      {Shape{}, Shape{1}, Shape{size}, site.sampler.shapeOfRank(1), site.sampler.shapeOfRank(2)});
  site.contents(1, indices, indicesInto(site, size, indices.count()));
}

/// GatherElements and ScatterElements. Positions are written once, since the order of writes is not defined.
void elementwiseIndexing(Site& site) {
  const Shape data = site.input(0, likeResult(site, 1, 4));
  const int64_t axis = site.integer("axis", site.sampler.axis(data.rank()));
  const bool scatters = site.op() != Op::GatherElements;
  const Shape indices = data.with(axis, scatters ? 1 : site.sampler.size());
  site.contents(1, indices, indicesInto(site, data.dim(axis), indices.count()));
  site.input(2, {.shape = indices});
  site.text("reduction", {"none", "add", "mul"});
}

/// GatherND and ScatterND.
void tupleIndexing(Site& site) {
  const Shape data = site.input(0, likeResult(site, 1, 4));
  const int64_t depth = site.choices.chance(0.5) ? site.choices.between(1, data.rank()) : 1;
  const int64_t available = data.slice(0, depth).count();
  if (available == 0) return site.generator.fail();
  const int64_t count = site.choices.chance(0.5) ? available : site.choices.between(1, available);
  Ints positions = firstAxes(available);
  if (site.choices.chance(0.5)) site.choices.shuffle(positions);
  Ints indices(count * depth);
  for (int64_t row = 0; row < count; ++row)
    for (int64_t axis = depth; axis-- > 0; positions[row] /= data.dim(axis))
      indices[row * depth + axis] = positions[row] % data.dim(axis);
  site.contents(1, {count, depth}, indices);
  site.input(2, {.shape = Shape{count} + data.slice(depth)});
  site.integer("batch_dims", 0);
  site.text("reduction", {"none", "add", "mul"});
}

void pad(Site& site) {
  const std::optional<int64_t> length = site.allows("axes") ? std::nullopt : site.length("pads");
  const Shape shape =
      site.input(0, length ? likeResult(site, *length / 2, *length / 2) : likeResult(site, 1, 4));
  const Ints axes = *site.integers("axes", site.sampler.axes(shape.rank()), firstAxes(shape.rank()));
  const std::string_view mode =
      site.text("mode", {"constant", "constant", "reflect", "edge", site.opset() >= 19 ? "wrap" : "edge"});

  const Choices::Scope scope(site.choices);
  const bool isSpatial = site.choices.chance(0.6);
  const int64_t lowest = site.choices.chance(0.2) ? -1 : 0;
  const int64_t highest = site.choices.pick({2, 1, 2, 0, 3});
  Ints pads;
  for (size_t index = 0; index < 2 * axes.size(); ++index) {
    const int64_t axis = shape.normalized(axes[index % axes.size()]);
    const int64_t amount =
        site.choices.between(lowest, mode == "constant" ? highest : std::min(highest, shape.dim(axis) - 1));
    pads.push_back(isSpatial && axis < 2 && shape.rank() > 2 ? 0 : amount);
  }
  site.integers("pads", pads);
  site.parameter("constant_value", site.choices.pick({0.0, 1.0, 2.0, -1.0}), 0.0);
}

void trilu(Site& site) {
  site.input(0, likeResult(site, 2, 4));
  site.integer("k", site.choices.pick({0, 1, -1, 2}));
}

void oneHot(Site& site) {
  const int64_t depth = site.sampler.positiveSize();
  const Shape indices = site.sampler.shape({.maxRank = 3});
  site.contents(0, indices, indicesInto(site, depth, indices.count()));
  site.integer("depth", depth);
  site.input(2, {.shape = Shape{2}});
}

void resize(Site& site) {
  const Shape shape = site.input(0, likeResult(site, 4, 4));
  const bool bySizes =
      site.demands("sizes") || (site.allows("sizes") && !site.demands("scales") && site.choices.chance(0.5));
  const bool keepsSize = site.choices.chance(0.3);
  const bool namesAxes =
      site.demands("axes") || (site.opset() >= 18 && site.allows("axes") && site.choices.chance(0.2));
  std::vector<double> scales;
  Ints sizes, axes;
  for (int64_t axis = namesAxes ? 2 : 0; axis < shape.rank(); ++axis) {
    axes.push_back(axis);
    scales.push_back(axis < 2 || keepsSize ? 1 : site.choices.pick({2.0, 1.0, 1.5, 0.5, 1.1}));
    sizes.push_back(std::max<int64_t>(1, static_cast<int64_t>(scales.back() * shape[axis])));
  }
  site.require(bySizes ? "sizes" : "scales");
  // Before opset 13 an input that is not used is empty.
  const bool mayOmit = site.opset() >= 13;
  if (mayOmit && !site.demands("roi")) site.omit("roi");
  site.input(1, {.shape = Shape{0}, .types = only(ElementType::Float)});
  if (bySizes && mayOmit) site.omit("scales");
  site.parameter("scales", site.generator.listOf(bySizes ? std::vector<double>{} : scales));
  if (!bySizes) site.omit("sizes");
  site.integers("sizes", sizes);
  if (!namesAxes) site.omit("axes");
  site.integers("axes", axes);
  site.text("mode", {"nearest", "linear", "cubic"});
  site.text("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  site.text("coordinate_transformation_mode",
            {"half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"});
}

} // namespace

Recipe indexingRecipe(Op op) {
  switch (op) {
  case Op::Gather: return gather;
  case Op::GatherElements:
  case Op::ScatterElements: return elementwiseIndexing;
  case Op::GatherND:
  case Op::ScatterND: return tupleIndexing;
  case Op::OneHot: return oneHot;
  case Op::Pad: return pad;
  case Op::Resize: return resize;
  case Op::Slice: return slice;
  case Op::Trilu: return trilu;
  default: return nullptr;
  }
}

} // namespace graft::check

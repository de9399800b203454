// Operators that move elements, and sequences.
#include "compiler/check/generate/recipes.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace graft::check {
namespace {

/// For an operand that has the result's elements in the same order.
Constraint sameElements(const Site& site, std::optional<Shape> shape) {
  return {.shape = std::move(shape),
          .domain = site.constraint.domain,
          .contents = site.constraint.contents,
          .indexLike = site.constraint.indexLike};
}

Ints reversedAxes(int64_t rank) {
  Ints axes(rank);
  std::iota(axes.rbegin(), axes.rend(), 0);
  return axes;
}

void transpose(Site& site) {
  const auto permute = [&](int64_t rank) {
    return *site.integers("perm", site.sampler.permutation(rank), reversedAxes(rank));
  };
  const std::optional<int64_t> rank = site.length("perm");
  if (!site.constraint.shape ||
      rank.value_or(site.constraint.shape->rank()) != site.constraint.shape->rank()) {
    const int64_t least =
        rank.value_or(std::max<int64_t>(site.constraint.minRank, site.choices.chance(0.9) ? 2 : 1));
    permute(site.input(0, {.minRank = least, .maxRank = rank.value_or(site.constraint.maxRank)}).rank());
    return;
  }
  Shape operand = *site.constraint.shape;
  for (const auto& [index, axis] : llvm::enumerate(permute(operand.rank())))
    operand = operand.with(axis, site.constraint.shape->dim(static_cast<int64_t>(index)));
  site.input(0, {.shape = operand});
}

void reshape(Site& site) {
  const std::optional<Shape>& wanted = site.constraint.shape;
  const Shape operand = site.input(
      0, sameElements(site, wanted ? std::optional(site.sampler.regrouped(*wanted)) : std::nullopt));
  std::optional<int64_t> rank = site.length("shape");
  if (!rank && (site.constraint.minRank > 0 || site.constraint.maxRank < 5))
    rank = site.sampler.rank(site.constraint.minRank, site.constraint.maxRank);
  Shape target =
      wanted && wanted->count() == operand.count() ? *wanted : site.sampler.regrouped(operand, rank);

  const bool zeroIsSize = site.flag("allowzero", operand.count() == 0 ? 0.7 : 0.3);
  const Choices::Scope scope(site.choices);
  const bool copiesDims = !zeroIsSize && site.choices.chance(0.3);
  if (site.choices.chance(0.35)) target = target.with(site.choices.between(0, target.rank() - 1), -1);
  for (int64_t axis = 0; copiesDims && axis < std::min(operand.rank(), target.rank()); ++axis)
    if (target[axis] == operand[axis] && !site.choices.chance(0.2)) target[axis] = 0;
  site.integers("shape", target);
}

void flatten(Site& site) {
  const std::optional<Shape>& wanted = site.constraint.shape;
  const int64_t rank =
      site.input(0, wanted ? Constraint{.shape = site.sampler.regrouped(*wanted)} : Constraint{.minRank = 1})
          .rank();
  site.integer("axis", site.choices.between(site.opset() >= 11 ? -rank : 0, rank));
}

Ints axesOfOnes(const Shape& shape) {
  Ints axes;
  for (int64_t axis = 0; axis < shape.rank(); ++axis)
    if (shape[axis] == 1) axes.push_back(axis);
  return axes;
}

/// Some of the axes of size 1.
Ints someOnes(Site& site, const Shape& shape, int64_t count) {
  const Choices::Scope scope(site.choices);
  Ints axes = axesOfOnes(shape);
  site.choices.shuffle(axes);
  axes.resize(std::min(count, std::ssize(axes)));
  if (!site.choices.chance(0.3)) llvm::sort(axes);
  for (int64_t& axis : axes)
    axis = site.opset() >= 11 ? site.sampler.spelled(axis, shape.rank()) : axis;
  return axes;
}

void squeeze(Site& site) {
  const int64_t count = site.length("axes").value_or(site.choices.pick({1, 1, 2, 2, 3}));
  Shape operand = site.sampler.shape(likeResult(site, 0, 3));
  for (const int64_t position : site.sampler.integers(count, 0, operand.rank()))
    operand = operand.inserting(position, 1);
  const Ints axes = someOnes(site, site.input(0, sameElements(site, operand)), count);
  if (axes.empty() && site.demands("axes")) site.generator.fail();
  if (axes.empty()) site.omit("axes");
  site.integers("axes", axes);
}

void unsqueeze(Site& site) {
  const int64_t count = site.length("axes").value_or(site.choices.pick({1, 1, 1, 2, 2, 3}));
  const Ints ones = site.constraint.shape ? someOnes(site, *site.constraint.shape, count) : Ints{};
  if (ones.empty()) {
    const int64_t rank =
        site.input(0, {.minRank = std::max<int64_t>(site.constraint.minRank - count, 0), .maxRank = 4})
            .rank();
    site.integers("axes", site.sampler.axes(rank + count, count));
    return;
  }
  Shape operand = *site.constraint.shape;
  for (const int64_t axis : site.integers("axes", ones).value_or(ones))
    operand = operand.with(axis, -1);
  std::erase(operand, -1);
  site.input(0, sameElements(site, operand));
}

void expand(Site& site) {
  Shape operand = site.sampler.shape(likeResult(site));
  const Shape wanted = operand;
  for (const auto& [dim, draw] : llvm::zip_equal(operand, site.sampler.integers(operand.rank(), 0, 2)))
    dim = draw == 2 ? 1 : dim;
  operand = site.input(0, {.shape = site.choices.chance(0.25) ? operand.slice(1) : operand});

  const Choices::Scope scope(site.choices);
  Shape target;
  const bool leavesOnes = site.choices.chance(0.25);
  for (int64_t axis = -std::max(operand.rank(), wanted.rank()); axis < 0; ++axis)
    target.push_back(operand.dim(axis) == 1                   ? wanted.dim(axis)
                     : leavesOnes && site.choices.chance(0.5) ? 1
                                                              : operand.dim(axis));
  site.integers("shape", site.choices.chance(0.1) ? target.slice(1) : target);
}

void tile(Site& site) {
  const int64_t rank = site.length("repeats").value_or(site.sampler.rank(1, 4));
  const Shape operand = site.input(0, {.minRank = rank, .maxRank = rank});
  Ints repeats = site.sampler.integers(operand.rank(), 0, site.choices.chance(0.8) ? 3 : 1);
  for (int64_t& repeat : repeats)
    repeat = std::max<int64_t>(repeat, 1);
  site.integers("repeats", repeats);
}

void concatToWantedShape(Site& site, const Shape& wanted, int64_t count) {
  const int64_t axis = site.integer("axis", site.sampler.axis(wanted.rank()));
  const Ints sizes = site.sampler.partition(wanted.dim(axis), count);
  site.operands([&](std::span<Value* const> earlier) {
    int64_t taken = 0;
    for (const Value* operand : earlier)
      taken += site.generator.shapeOf(operand).dim(axis);
    const bool isLast = std::ssize(earlier) + 1 >= count;
    const int64_t size = isLast ? std::max<int64_t>(wanted.dim(axis) - taken, 0) : sizes[earlier.size()];
    Constraint operand{.shape =
                           (earlier.empty() ? wanted : site.generator.shapeOf(earlier[0])).with(axis, size),
                       .indexLike = site.constraint.indexLike};
    if (const auto contents = site.constraint.contents.items();
        wanted.rank() == 1 && taken + size <= std::ssize(contents))
      operand.contents = Binding(contents.subspan(taken, size));
    return operand;
  });
}

void concat(Site& site) {
  const auto count = static_cast<int64_t>(site.countOperands(site.choices.pick({2, 1, 2, 2, 3, 3, 4})));
  if (site.constraint.shape && !site.constraint.shape->empty())
    return concatToWantedShape(site, *site.constraint.shape, count);
  std::optional<int64_t> axis;
  const auto axisOf = [&](const Shape& first) {
    if (!axis) axis = site.integer("axis", site.sampler.axis(first.rank()));
    return *axis;
  };
  const std::vector<Value*> operands = site.operands([&](std::span<Value* const> earlier) {
    if (earlier.empty()) return likeResult(site, 1, 4);
    const Shape first = site.generator.shapeOf(earlier[0]);
    const int64_t along = axisOf(first);
    return Constraint{.shape = site.choices.chance(0.7) ? first.with(along, site.sampler.size()) : first};
  });
  if (!operands.empty()) axisOf(site.generator.shapeOf(operands[0]));
}

/// An operand with a long axis.
Shape splitOperand(Site& site, int64_t parts) {
  const Shape part = site.sampler.shape(likeResult(site, 1, 4));
  const int64_t axis = site.choices.between(0, part.rank() - 1);
  return site.input(0, {.shape = part.with(axis, part.dim(axis) * parts + site.choices.pick({0, 0, 0, 1}))});
}

/// Mostly the longest.
int64_t splitAxis(Site& site, const Shape& operand) {
  const int64_t longest = llvm::max_element(operand) - operand.begin();
  const int64_t any = site.sampler.axis(operand.rank());
  return site.integer("axis", site.choices.chance(0.3) ? any : site.sampler.spelled(longest, operand.rank()));
}

void split(Site& site) {
  auto count = static_cast<int64_t>(
      site.fittingOutputCount(site.length("split").value_or(site.choices.pick({2, 1, 2, 3, 3, 4}))));
  const Shape operand = splitOperand(site, count);
  const int64_t total = operand.dim(splitAxis(site, operand));
  const bool isListed = site.demands("split") || (site.allows("split") && !site.demands("num_outputs") &&
                                                  (site.choices.chance(0.6) || !site.allows("num_outputs")));
  site.require(isListed ? "split" : "num_outputs");
  site.omit(isListed ? "num_outputs" : "split");
  count = isListed ? std::ssize(site.integers("split", site.sampler.partition(total, count)).value_or(Ints{}))
                   : site.integer("num_outputs", count);
  constexpr int64_t mostOutputs = 16;
  if (count < 1 || count > mostOutputs || (!isListed && count > total))
    site.generator.fail();
  else
    site.setOutputCount(count);
}

void depthAndSpace(Site& site) {
  const int64_t block = site.integer("blocksize", site.choices.pick({2, 2, 1, 3}));
  const Shape base = site.sampler.integers(4, 1, 2);
  site.input(0, {.shape = site.op() == Op::DepthToSpace
                              ? base.with(1, base[1] * block * block)
                              : Shape{base[0], base[1], base[2] * block, base[3] * block}});
  site.text("mode", {"DCR", "CRD"});
}

void shape(Site& site) {
  Constraint operand;
  if (site.constraint.hasContents()) {
    operand.shape.emplace();
    for (const Binding& size : site.constraint.contents.items())
      operand.shape->push_back(size.isIntegral() && size.integer() >= 0 ? size.integer()
                                                                        : site.sampler.size());
  }
  const int64_t rank = site.input(0, operand).rank();
  site.integer("start", site.choices.between(-rank - 1, rank));
  site.integer("end", site.choices.between(-rank - 1, rank + 1));
}

void constantOfShape(Site& site) {
  site.integers("input", site.sampler.shape(site.constraint));
  site.parameter("value", {}, {},
                 {.shape = Shape{1}, .types = site.constraint.types & ~only(ElementType::String)});
}

void range(Site& site) {
  const int64_t start = site.choices.pick({0, 0, 1, -2, 3});
  const int64_t step = site.choices.pick({1, 1, 2, -1});
  const int64_t first = site.integer("start", start);
  const int64_t delta = site.integer("delta", step);
  if (std::abs(delta) > site.sampler.mostElements() || std::abs(first) > site.sampler.mostElements())
    return site.generator.fail();
  site.integer("limit", first + delta * site.sampler.shape(likeResult(site, 1, 1))[0]);
}

int64_t itemCount(Site& site) {
  const Value* sequence = site.inputAt(0);
  const auto items = sequence ? site.generator.shapes().facts(*sequence).items : std::nullopt;
  return items ? std::ssize(*items) : 2;
}

void sequenceConstruct(Site& site) {
  const Shape item = site.sampler.shape(site.constraint);
  site.countOperands(site.choices.pick({2, 1, 3}));
  site.operands([&](std::span<Value* const> earlier) {
    return Constraint{.shape = earlier.empty() ? item : site.generator.shapeOf(earlier[0]),
                      .types = site.constraint.types};
  });
}

/// Operators that take a sequence, and perhaps an item and a position.
void sequenceUser(Site& site) {
  const bool inserts = site.op() == Op::SequenceInsert;
  const Shape item = site.input(
      0, {.shape = site.op() == Op::SequenceLength ? std::nullopt : site.constraint.shape, .sequence = true});
  if (inserts) site.input(1, {.shape = item, .types = only(site.generator.typeOf(site.inputAt(0)))});
  site.integer("position", site.choices.between(-itemCount(site), itemCount(site) - (inserts ? 0 : 1)));
}

void concatFromSequence(Site& site) {
  const int64_t rank = site.input(0, {.minRank = 1, .maxRank = 4, .sequence = true}).rank();
  site.integer("axis", site.sampler.axis(rank + (site.flag("new_axis") ? 1 : 0)));
}

void splitToSequence(Site& site) {
  const int64_t count = site.length("split").value_or(site.choices.between(1, 3));
  const Shape operand = splitOperand(site, count);
  const int64_t total = operand.dim(splitAxis(site, operand));
  if (site.length("split") || site.choices.chance(0.5))
    site.integers("split", site.sampler.partition(total, std::max<int64_t>(count, 1)));
  else
    site.integer("split", site.choices.between(1, total + 1));
}

} // namespace

Recipe layoutRecipe(Op op) {
  switch (op) {
  case Op::Concat: return concat;
  case Op::ConcatFromSequence: return concatFromSequence;
  case Op::ConstantOfShape: return constantOfShape;
  case Op::DepthToSpace:
  case Op::SpaceToDepth: return depthAndSpace;
  case Op::Expand: return expand;
  case Op::Flatten: return flatten;
  case Op::Range: return range;
  case Op::Reshape: return reshape;
  case Op::SequenceAt:
  case Op::SequenceErase:
  case Op::SequenceInsert:
  case Op::SequenceLength: return sequenceUser;
  case Op::SequenceConstruct: return sequenceConstruct;
  case Op::Shape: return shape;
  case Op::Split: return split;
  case Op::SplitToSequence: return splitToSequence;
  case Op::Squeeze: return squeeze;
  case Op::Tile: return tile;
  case Op::Transpose: return transpose;
  case Op::Unsqueeze: return unsqueeze;
  default: return nullptr;
  }
}

} // namespace graft::check

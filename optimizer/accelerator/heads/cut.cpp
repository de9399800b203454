#include "optimizer/accelerator/heads/cut.h"

#include "optimizer/accelerator/emitter.h"
#include "runtime/schema/traits.h"
#include "runtime/shape/dim/expression.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <numeric>

namespace graft::llm {
namespace {

using shape::DimVector;

/// Where a Slice's bound lies on an axis of this size.
Dim offsetOf(int64_t bound, Dim size) {
  if (bound == Cut::toEnd) return size;
  return bound < 0 ? maxOf(size + bound, 0) : minOf(bound, size);
}

/// Whether `size` is at least 1 when all dims of the inputs are.
bool isFilled(Dim size) {
  const auto raised = [&](const shape::Atom& atom) -> std::optional<Dim> {
    if (atom.kind != shape::Atom::Kind::Symbol || !atom.isResolved) return std::nullopt;
    return shape::poolOf(size).dimOf(atom) + 1;
  };
  return shape::substitute(size, raised).lowerBound() > 0;
}

struct Fraction {
  int64_t numerator, denominator;
};

/// The product of `a` over that of `b`, if it is the same positive number at every size.
std::optional<Fraction> ratioOf(Dims a, Dims b) {
  DimVector above, below(b.begin(), b.end());
  for (const Dim dim : a) {
    if (Dim* twin = llvm::find(below, dim); twin != below.end())
      below.erase(twin);
    else
      above.push_back(dim);
  }
  const Dim top = productOf(above), bottom = productOf(below);
  const auto leadOf = [](Dim dim) {
    return shape::termsOf(dim).empty() ? dim.offset() : shape::termsOf(dim)[0].coefficient;
  };
  if (top.isUnknown() || bottom.isUnknown() || leadOf(top) <= 0 || leadOf(bottom) <= 0) return std::nullopt;
  const int64_t common = std::gcd(leadOf(top), leadOf(bottom));
  const Fraction ratio{leadOf(top) / common, leadOf(bottom) / common};
  if (proveEqual(top * ratio.denominator, bottom * ratio.numerator) != Truth::True) return std::nullopt;
  return ratio;
}

/// `cut` of a tensor of shape `after`, counted in indices of `axis` of the same elements under shape
/// `before`. The period may reach beyond that axis.
std::optional<Cut> rescaled(const Cut& cut, Dims after, Dims before, int64_t axis) {
  std::optional<Fraction> scale = ratioOf(after.subspan(cut.axis + 1), before.subspan(axis + 1));
  if (!scale) scale = ratioOf(before.first(axis + 1), after.first(cut.axis + 1));
  if (!scale) return std::nullopt;
  if (!cut.period.isStatic()) {
    const bool holdsPeriods =
        before[axis] == cut.period || (cut.isEnd() && floorMod(before[axis], cut.period) == 0);
    return scale->numerator == scale->denominator && holdsPeriods ? std::optional(cut.on(axis))
                                                                  : std::nullopt;
  }
  int64_t period = cut.period.value(), begin = cut.begin, end = cut.end;
  for (int64_t* index : {&period, &begin, &end})
    if (*index % scale->denominator != 0 ||
        llvm::MulOverflow(*index / scale->denominator, scale->numerator, *index))
      return std::nullopt;
  return Cut{axis, period, begin, end};
}

/// Spreads a cut whose period is longer than its axis over the axes in front.
std::optional<Cuts> spread(Cut cut, Dims shape) {
  Cuts cuts;
  while (cut.axis > 0 && cut.period.isStatic() && floorMod(shape[cut.axis], cut.period) != 0) {
    const int64_t size = shape[cut.axis].asStatic().value_or(0), period = cut.period.value();
    if (size <= 0 || period % size != 0) return std::nullopt;
    const int64_t block = cut.begin / size;
    if (cut.end > (block + 1) * size) return std::nullopt;
    cuts.insert(cuts.begin(), Cut{cut.axis, size, cut.begin - block * size, cut.end - block * size});
    cut = {cut.axis - 1, period / size, block, block + 1};
  }
  cuts.insert(cuts.begin(), cut);
  llvm::erase_if(cuts, [](const Cut& each) { return each.takesAll(); });
  return cuts;
}

std::optional<Cuts> cutsBeforeReshaping(const Cut& cut, Dims after, Dims before) {
  const DimVector from(llvm::map_range(before, ordinarySize)), to(llvm::map_range(after, ordinarySize));
  for (int64_t axis = 0; axis < std::ssize(from); ++axis)
    if (const std::optional<Cut> moved = rescaled(cut, to, from, axis)) return spread(*moved, from);
  return std::nullopt;
}

} // namespace

Cut Cut::slice(int64_t axis, Dim size, int64_t begin, int64_t end) {
  if (!size.isStatic()) return {axis, ordinarySize(size), begin, end};
  const int64_t first = offsetOf(begin, size).value();
  return {axis, size, first, std::max(first, offsetOf(end, size).value())};
}

bool Cut::mayBeEmpty() const {
  if (period.isStatic()) return begin == end;
  const bool touchesEnd = begin == 0 ? end > 0 : begin < 0 && end == toEnd;
  return !touchesEnd || !isFilled(period);
}

bool Cut::isEnd() const {
  return !period.isStatic() && (begin == 0 ? end == 1 : begin == -1) && !mayBeEmpty();
}

Dim Cut::width() const {
  if (period.isStatic()) return end - begin;
  if (isEnd()) return 1;
  return begin == 0 ? offsetOf(end, period) : maxOf(offsetOf(end, period) - offsetOf(begin, period), 0);
}

bool Cut::isSliceOf(Dims shape) const { return shape[axis] == period || ordinarySize(shape[axis]) == period; }

bool operator<(const Cut& a, const Cut& b) {
  if (a.axis != b.axis) return a.axis < b.axis;
  if (a.period != b.period) return shape::isWrittenBefore(a.period, b.period);
  return std::pair(a.begin, a.end) < std::pair(b.begin, b.end);
}

Dim ordinarySize(Dim size) {
  return shape::substitute(size, [](const shape::Atom& atom) -> std::optional<Dim> {
    if (atom.kind != shape::Atom::Kind::IfZero) return std::nullopt;
    return ordinarySize(atom.operands[0]);
  });
}

std::optional<Cuts> cutsBefore(const Node& node, const Cut& cut, Shapes& shapes) {
  const std::optional<Dims> before = shapes.shape(*node.input(0)), after = shapes.shape(*node.output());
  if (!before || !after) return std::nullopt;
  if (hasTrait(node.op(), Trait::Reshaping)) return cutsBeforeReshaping(cut, *after, *before);
  const std::optional<AxisMap> map = ops::axisMapOf(node, shapes);
  return map ? std::optional(Cuts{cut.on(map->permutation()[cut.axis])}) : std::nullopt;
}

} // namespace graft::llm

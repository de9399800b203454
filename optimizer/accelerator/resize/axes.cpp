#include "optimizer/accelerator/resize/axes.h"

#include "runtime/support/text.h"

namespace graft::llm::resize {
namespace {

using shape::DimVector;

/// A factor with a meaning, and the product of all sizes outside it.
struct Placed {
  Dim factor;
  int64_t outer, size;
};

/// The axis of `sizes` that holds a factor whole, if there is one.
std::optional<size_t> axisHolding(const Placed& placed, llvm::ArrayRef<int64_t> sizes) {
  int64_t outer = 1;
  std::optional<size_t> last;
  for (const auto [axis, size] : llvm::enumerate(sizes)) {
    if (size == 1) continue;
    const int64_t end = outer * size;
    if (placed.outer < end)
      return placed.outer % outer == 0 && end % (placed.outer * placed.size) == 0 ? std::optional(axis)
                                                                                  : std::nullopt;
    outer = end;
    last = axis;
  }
  return last;
}

/// The same for `placed[index]`, which has size 1. Such factors keep their order, and go to the axes of size
/// 1 that lie at their place, if there are any.
std::optional<size_t> axisHoldingUnit(llvm::ArrayRef<Placed> placed, size_t index,
                                      llvm::ArrayRef<int64_t> sizes) {
  llvm::SmallVector<size_t> slots;
  int64_t outer = 1;
  for (const auto [axis, size] : llvm::enumerate(sizes)) {
    if (size == 1 && outer == placed[index].outer) slots.push_back(axis);
    outer *= size;
  }
  const auto isPeer = [&](const Placed& one) { return one.size == 1 && one.outer == placed[index].outer; };
  if (slots.empty()) return axisHolding(placed[index], sizes);
  if (slots.size() == 1) return slots[0];
  if (std::ssize(slots) != llvm::count_if(placed, isPeer)) return std::nullopt;
  return slots[llvm::count_if(placed.take_front(index), isPeer)];
}

size_t symbolCount(Dims factors) {
  return llvm::count_if(factors, [](Dim factor) { return !factor.isStatic(); });
}

} // namespace

Axis AxisSolver::add(int64_t size) {
  const auto axis = static_cast<Axis>(classes_.size());
  classes_.push_back({.size = size, .parent = axis});
  return axis;
}

void AxisSolver::seed(Axis axis, Dim meaning) { classes_[axis].factors = {meaning}; }

Axis AxisSolver::find(Axis axis) const {
  while (classes_[axis].parent != axis)
    axis = classes_[axis].parent = classes_[classes_[axis].parent].parent;
  return axis;
}

DimVector AxisSolver::factors(Axis axis) const {
  return isKnown(axis) ? classes_[find(axis)].factors : DimVector{size(axis)};
}

DimVector AxisSolver::factors(AxisSpan axes) const {
  DimVector all;
  for (const Axis axis : axes)
    all.append(factors(axis));
  return all;
}

std::string AxisSolver::describe(AxisSpan axes) const {
  return concat('[', join(axes, ",", [&](Axis axis) { return meaning(axis).str(); }), ']');
}

void AxisSolver::report(const Node& node, std::string message) {
  if (culprit_ && !node.isBefore(*culprit_)) return;
  culprit_ = &node;
  problem_ = std::move(message);
}

void AxisSolver::assign(const Node& node, Axis axis, Dims factors) {
  if (!isKnown(axis)) {
    classes_[find(axis)].factors.assign(factors.begin(), factors.end());
    ++found_;
  } else if (symbols_.unbatched(meaning(axis)) != symbols_.unbatched(productOf(factors))) {
    report(node,
           concat("one axis would have to be both ", meaning(axis).str(), " and ", productOf(factors).str()));
  }
}

void AxisSolver::equal(const Node& node, Axis a, Axis b) {
  if (size(a) != size(b) || size(a) == dynamicSize) return;
  const Axis first = std::min(find(a), find(b)), second = std::max(find(a), find(b));
  if (first == second) return;
  if (isKnown(second)) assign(node, first, factors(second));
  classes_[first].isOpen |= classes_[second].isOpen;
  classes_[second].parent = first;
}

void AxisSolver::broadcast(const Node& node, Axis result, Axis operand) {
  if (size(operand) != 1) return equal(node, result, operand);
  if (size(result) != 1) return fix(node, operand);
  relations_.push_back({[this, &node, result, operand](bool /*assumes*/) {
    if (!meaning(operand).isStatic()) assign(node, result, factors(operand));
  }});
}

void AxisSolver::fix(const Node& node, Axis axis) { fixed_.emplace_back(&node, axis); }

void AxisSolver::relate(std::function<void()> relation) {
  relations_.push_back({[relation = std::move(relation)](bool assumes) {
    if (assumes) relation();
  }});
}

void AxisSolver::regroup(const Node& node, AxisSpan from, AxisSpan to) {
  const auto isEmptyOrDynamic = [&](Axis axis) { return size(axis) < 1; };
  if (llvm::any_of(from, isEmptyOrDynamic) || llvm::any_of(to, isEmptyOrDynamic)) {
    for (const Axis axis : from)
      fix(node, axis);
    return;
  }
  if (symbols_.growsFromOne()) return relateGroup(node, from, to);

  // The smallest runs of axes that hold the same elements on both sides are independent of each other.
  Axes left, right;
  int64_t leftSize = 1, rightSize = 1;
  while (!from.empty() || !to.empty()) {
    const bool takesLeft = to.empty() || (!from.empty() && leftSize <= rightSize);
    const Axis axis = (takesLeft ? from : to).consume_front();
    if (size(axis) == 1) {
      if (takesLeft) fix(node, axis);
      continue;
    }
    (takesLeft ? left : right).push_back(axis);
    (takesLeft ? leftSize : rightSize) *= size(axis);
    if (leftSize != rightSize) continue;
    if (left.size() == 1 && right.size() == 1)
      equal(node, left[0], right[0]);
    else
      relateGroup(node, left, right);
    left.clear();
    right.clear();
  }
}

void AxisSolver::relateGroup(const Node& node, AxisSpan from, AxisSpan to) {
  relate([this, &node, from = Axes(from), to = Axes(to)] {
    const size_t left = symbolCount(factors(from)), right = symbolCount(factors(to));
    if (left >= right && left != 0) distribute(node, from, to);
    if (left < right && !symbols_.growsFromOne()) distribute(node, to, from);
  });
}

void AxisSolver::distribute(const Node& node, AxisSpan from, AxisSpan to) {
  llvm::SmallVector<Placed> placed;
  int64_t outer = 1;
  for (const Dim factor : factors(from)) {
    if (!factor.isStatic()) placed.push_back({factor, outer, symbols_.before(factor)});
    outer *= symbols_.before(factor);
  }
  llvm::SmallVector<int64_t> sizes;
  for (const Axis axis : to)
    sizes.push_back(size(axis));

  llvm::SmallVector<llvm::SmallVector<Placed, 2>> held(to.size());
  for (const auto [index, one] : llvm::enumerate(placed)) {
    const auto axis = one.size == 1 ? axisHoldingUnit(placed, index, sizes) : axisHolding(one, sizes);
    if (axis)
      held[*axis].push_back(one);
    else if (symbols_.changes(one.factor) && productOf(factors(from)) != productOf(factors(to)))
      return report(node, concat("it regroups ", describe(from), " and [", join(sizes, ","),
                                 "], where no one axis is sure to hold ", one.factor.str()));
  }

  outer = 1;
  for (const auto [axis, inside] : llvm::zip(to, held)) {
    const int64_t end = outer * size(axis);
    DimVector result;
    for (const Placed& one : inside) {
      result.append({one.outer / outer, one.factor});
      outer = one.outer * one.size;
    }
    result.push_back(end / outer);
    if (!inside.empty()) assign(node, axis, result);
    outer = end;
  }
}

void AxisSolver::sum(const Node& node, Axis total, AxisSpan parts) {
  Axes counted;
  llvm::copy_if(parts, std::back_inserter(counted), [&](Axis part) { return size(part) != 0; });
  if (size(total) == dynamicSize) return;
  if (counted.size() == 1) return equal(node, total, counted[0]);
  relations_.push_back({[this, &node, total, counted](bool assumes) {
    const bool hasAllParts = llvm::all_of(counted, [&](Axis part) { return isKnown(part); });
    if (!hasAllParts && isKnown(total))
      takeApart(node, total, counted, assumes);
    else if (hasAllParts || assumes)
      addUp(node, total, counted);
  }});
}

void AxisSolver::addUp(const Node& node, Axis total, AxisSpan parts) {
  Dim sum = 0;
  for (const Axis part : parts)
    sum = sum + symbols_.unbatched(meaning(part));
  if (sum.isStatic() && !isKnown(total)) return;
  if (llvm::any_of(parts, [&](Axis part) { return !isKnown(part) && classes_[find(part)].isOpen; }))
    return report(node, concat("it joins ", describe(parts),
                               ", but what an input's axis among these means is "
                               "not known; say so with --axes 'NAME=batch,heads,past,_'"));
  DimVector result{sum};
  if (llvm::all_of(parts, [&](Axis part) { return meaning(part) == meaning(parts[0]); })) {
    result = {std::ssize(parts)};
    result.append(factors(parts[0]));
  }
  assign(node, total, result);
}

void AxisSolver::takeApart(const Node& node, Axis total, AxisSpan parts, bool assumes) {
  Dim rest = symbols_.unbatched(meaning(total));
  Axes open;
  for (const Axis part : parts)
    if (isKnown(part))
      rest = rest - symbols_.unbatched(meaning(part));
    else
      open.push_back(part);
  if (rest.isStatic()) return;
  if (open.size() == 1) return assign(node, open[0], DimVector{rest});
  if (!assumes) return;

  const Dim seq = symbols_.seq(), past = symbols_.past();
  const Dim share = floorDiv(rest, std::ssize(open));
  if (rest == symbols_.context() && open.size() == 2 && size(open[0]) == symbols_.before(past)) {
    assign(node, open[0], DimVector{past});
  } else if (share == seq && llvm::all_of(open, [&](Axis part) { return size(part) == size(open[0]); })) {
    for (const Axis part : open)
      assign(node, part, DimVector{seq});
  } else if (symbols_.changes(rest)) {
    report(node, concat("there is no telling how ", describe(parts), " would share a size of ",
                        meaning(total).str()));
  }
}

Status AxisSolver::solve() {
  // Nothing is assumed while anything follows without.
  for (bool assumes = false;;) {
    const size_t found = found_;
    for (const Relation& relation : relations_)
      relation.apply(assumes);
    if (assumes && found == found_) break;
    assumes = found == found_;
  }
  for (const auto& [node, axis] : fixed_)
    if (changes(axis))
      report(*node, concat("an axis of size ", meaning(axis).str(), " cannot be followed through it"));
  return culprit_ ? failure(culprit_->place(), problem_) : Status();
}

} // namespace graft::llm::resize

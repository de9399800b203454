#include "optimizer/accelerator/layout/relayout.h"

#include "runtime/ops/derivation.h"
#include "runtime/schema/traits.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SmallVector.h>

#include <algorithm>

namespace graft::llm {
namespace {

bool isOne(Dim dim) { return dim == 1; }

Shape padded(Dims shape, size_t rank) {
  Shape result(rank, 1);
  std::ranges::copy_backward(shape, result.end());
  return result;
}

/// The axes of size 1 that make `shorter` into `longer`, if that is all that differs.
std::optional<Ints> addedAxes(Dims shorter, Dims longer) {
  Ints added;
  size_t kept = 0;
  for (int64_t axis = 0; axis < std::ssize(longer); ++axis) {
    if (kept < shorter.size() && shorter[kept] == longer[axis])
      ++kept;
    else if (longer[axis] == 1)
      added.push_back(axis);
    else
      return std::nullopt;
  }
  return kept == shorter.size() ? std::optional(added) : std::nullopt;
}

/// One node with constant parameters that changes a shape.
struct Reshaping {
  Op op;
  Ints parameter;
};

std::optional<Reshaping> reshapingBetween(Dims from, Dims to) {
  if (const std::optional<Ints> axes = addedAxes(from, to))
    return Reshaping{axes->empty() ? Op::Identity : Op::Unsqueeze, *axes};
  if (const std::optional<Ints> axes = addedAxes(to, from)) return Reshaping{Op::Squeeze, *axes};
  Ints target;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    const bool isCopied = axis < from.size() && from[axis] == to[axis];
    target.push_back(to[axis].asStatic().value_or(0) > 0 ? to[axis].value() : isCopied ? 0 : -1);
  }
  // A -1 has no answer beside another, or beside a copied size that turns out to be 0.
  const auto wildcards = llvm::count(target, -1);
  if (wildcards != 0 && wildcards + llvm::count(target, 0) != 1) return std::nullopt;
  return Reshaping{Op::Reshape, std::move(target)};
}

Value* reshape(const Emitter& emit, Value* value, Dims from, Dims to) {
  const std::optional<Reshaping> step = reshapingBetween(from, to);
  if (!step) return nullptr;
  if (step->op == Op::Identity) return value;
  return emit.build(step->op,
                    {{"data", value}, {step->op == Op::Reshape ? "shape" : "axes", step->parameter}});
}

/// Empty unless the node permutes axes, in a way that is known.
Ints permutationOf(const Node& node, Shapes& shapes) {
  const auto map = hasTrait(node.op(), Trait::Permutation) ? ops::axisMapOf(node, shapes) : std::nullopt;
  return map ? map->permutation() : Ints();
}

} // namespace

std::optional<Relayout> Relayout::undoing(const Node& node, Shapes& shapes) {
  if (!changesLayout(node)) return std::nullopt;
  const std::optional<Dims> inner = shapes.shape(*node.input(0)), outer = shapes.shape(*node.output());
  if (!inner || !outer || outer->empty()) return std::nullopt;
  Relayout relayout(shapes);
  relayout.outerRank_ = outer->size();
  if (hasTrait(node.op(), Trait::Permutation)) {
    relayout.toOuter_ = permutationOf(node, shapes);
    if (relayout.toOuter_.empty()) return std::nullopt;
    relayout.toInner_.resize(outer->size());
    for (int64_t axis = 0; axis < std::ssize(*outer); ++axis)
      relayout.toInner_[relayout.toOuter_[axis]] = axis;
    return relayout;
  }
  const auto [outerStart, innerStart] = std::ranges::mismatch(*outer, *inner);
  relayout.runStart_ = outerStart - outer->begin();
  Shape &outerRun = relayout.outerRun_, &innerRun = relayout.innerRun_;
  outerRun.assign(outerStart, outer->end());
  innerRun.assign(innerStart, inner->end());
  for (; !outerRun.empty() && !innerRun.empty() && outerRun.back() == innerRun.back(); innerRun.pop_back())
    outerRun.pop_back();
  // An empty tensor may change its shape in ways that no other can.
  if (proveEqual(productOf(outerRun), productOf(innerRun)) != Truth::True) return std::nullopt;
  return relayout;
}

std::optional<int64_t> Relayout::innerAxis(int64_t outerAxis) const {
  if (permutes()) return toOuter_[outerAxis];
  if (std::cmp_less(outerAxis, runStart_)) return outerAxis;
  if (std::cmp_less(outerAxis, runStart_ + outerRun_.size())) return std::nullopt;
  return outerAxis - std::ssize(outerRun_) + std::ssize(innerRun_);
}

std::optional<Shape> Relayout::innerShape(Dims outer) const {
  if (outer.size() > outerRank_) return std::nullopt;
  const Shape full = padded(outer, outerRank_);
  Shape inner;
  if (permutes()) {
    for (const int64_t axis : toInner_)
      inner.push_back(full[axis]);
    return inner;
  }
  const Dims run = Dims(full).subspan(runStart_, outerRun_.size());
  const bool isWhole = std::ranges::equal(run, outerRun_);
  if (!isWhole && !std::ranges::all_of(run, isOne)) return std::nullopt;
  llvm::append_range(inner, Dims(full).first(runStart_));
  llvm::append_range(inner, isWhole ? innerRun_ : Shape(innerRun_.size(), 1));
  llvm::append_range(inner, Dims(full).subspan(runStart_ + run.size()));
  return inner;
}

bool Relayout::spares(Dims operand) const {
  if (operand.size() >= outerRank_ || operand.size() > innerRank()) return false;
  if (std::ranges::all_of(operand, isOne)) return true;
  if (!permutes()) return operand.size() <= outerRank_ - runStart_ - outerRun_.size();
  return llvm::all_of(llvm::seq<int64_t>(outerRank_ - operand.size(), outerRank_),
                      [&](int64_t axis) { return toOuter_[axis] == axis; });
}

bool Relayout::relates(const Value& outer, const Value& inner) const {
  const std::optional<Dims> from = shapes_->shape(outer), to = shapes_->shape(inner);
  const std::optional<Shape> expected =
      from && to && from->size() == outerRank_ ? innerShape(*from) : std::nullopt;
  return expected && std::ranges::equal(*expected, *to);
}

bool Relayout::leadsOutward(const Node& node) const {
  if (permutes()) return permutationOf(node, *shapes_) == toOuter_;
  return hasTrait(node.op(), Trait::Reshaping) && relates(*node.output(), *node.input(0));
}

bool Relayout::leadsInward(const Node& node) const {
  if (permutes()) return permutationOf(node, *shapes_) == toInner_;
  return hasTrait(node.op(), Trait::Reshaping) && relates(*node.input(0), *node.output());
}

std::optional<int> Relayout::costOfEntering(Dims outer) const {
  if (permutes()) return outer.size() < outerRank_ ? 2 : 1;
  return reshapingBetween(outer, *innerShape(outer)) ? std::optional(1) : std::nullopt;
}

std::optional<int> Relayout::costOfLeaving(Dims outer) const {
  return permutes() || reshapingBetween(*innerShape(outer), outer) ? std::optional(1) : std::nullopt;
}

Value* Relayout::enter(const Emitter& emit, Value& value) const {
  const Dims outer = *shapes_->shape(value);
  if (!permutes()) return reshape(emit, &value, outer, *innerShape(outer));
  Value* full = reshape(emit, &value, outer, padded(outer, outerRank_));
  return emit.transpose(full, toInner_);
}

Value* Relayout::leave(const Emitter& emit, Value& value, Dims outer) const {
  if (permutes()) return emit.transpose(&value, toOuter_);
  return reshape(emit, &value, *innerShape(outer), outer);
}

Derivation Relayout::inward() const { return permutes() ? ops::permutedBy(toInner_) : Derivation(); }

} // namespace graft::llm

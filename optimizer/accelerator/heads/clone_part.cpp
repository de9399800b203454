// The parts of a node's operands that give a part of its result, as its axis map tells.
#include "graft/edit.h"
#include "optimizer/accelerator/heads/slicer.h"
#include "runtime/schema/traits.h"
#include "runtime/support/axis.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <algorithm>

namespace graft::llm {
namespace {

class PartCloner {
public:
  PartCloner(Slicer& slicer, Value& whole, const Cut& cut, const AxisMap& map)
      : slicer_(slicer),
        shapes_(slicer.shapes()),
        whole_(whole),
        node_(*whole.producer()),
        map_(map),
        cut_(cut),
        label_(map.result(whole.outputIndex())[cut.axis]),
        shape_(*shapes_.shape(whole)),
        rank_(std::ssize(shape_)),
        emit_(slicer.before(node_)),
        inputs_(node_.inputs().begin(), node_.inputs().end()) {}

  Value* clone() {
    const bool moves = hasTrait(node_.op(), Trait::Movement);
    if (whole_.outputIndex() != 0 && !moves) return nullptr;
    if (hasTrait(node_.op(), Trait::Reshaping)) return reshaping();
    switch (map_.roles[label_]) {
    case Role::Shared: return picksByConstant() ? gathered() : shared();
    case Role::Grouped: return cut_.period.isStatic() ? grouped() : nullptr;
    case Role::Mixed: return node_.is(Op::Attention) && cut_.axis == rank_ - 2 ? queries() : nullptr;
    case Role::Joined:
    case Role::Windowed: return moves ? windowed() : nullptr;
    default: return nullptr;
    }
  }

private:
  Dims shapeOf(size_t input) const { return shapes_.shape(*inputs_[input]).value_or(Dims()); }
  int64_t sizeOf(size_t input, size_t axis) const { return shapeOf(input)[axis].asStatic().value_or(0); }

  bool picksByConstant() const {
    return node_.is(Op::Gather) && map_.inputs[1]->axisOf(label_) && shapeOf(1).size() == 1 &&
           inputs_[1]->constant();
  }

  /// The cut for another tensor's axis, whose size may be written otherwise than the result's.
  Cut sameCutOf(Dim size) const {
    return cut_.period.isStatic() || !cut_.isSliceOf(shape_) ? cut_
                                                             : Cut::slice(0, size, cut_.begin, cut_.end);
  }

  /// On failure it leaves a null input, and with one there is no copy.
  void cutInput(size_t input, const Cut& cut) {
    if (inputs_[input]) inputs_[input] = slicer_.partOf(*inputs_[input], cut);
  }

  /// Cuts each axis of each operand that has the label. `size` is that of an axis that is not broadcast.
  /// Returns whether there was any to cut.
  bool cutOperands(FunctionRef<std::optional<Cut>(const AxisMap::Tensor&, Dim size)> cutOf, Dim size) {
    bool isGiven = false;
    for (const auto [input, operand] : llvm::enumerate(map_.inputs)) {
      for (size_t axis = 0; operand && inputs_[input] && axis < operand->labels.size(); ++axis) {
        const bool mayRepeat = axis < operand->broadcastRank;
        if (operand->labels[axis] != label_ || (mayRepeat && shapeOf(input)[axis] == 1)) continue;
        isGiven = true;
        const std::optional<Cut> cut =
            cutOf(*operand, mayRepeat && size.isStatic() ? size : shapeOf(input)[axis]);
        Value& whole = *inputs_[input];
        inputs_[input] = !cut        ? nullptr
                         : mayRepeat ? broadcastPart(whole, cut->on(axis), size)
                                     : slicer_.partOf(whole, cut->on(axis));
      }
    }
    return isGiven;
  }

  Value* broadcastPart(Value& operand, const Cut& cut, Dim size) {
    const Dims shape = *shapes_.shape(operand);
    if (ordinarySize(shape[cut.axis]) == ordinarySize(size) || shape[cut.axis].lowerBound() > 1)
      return slicer_.partOf(operand, cut);
    // An axis that is repeated has its one entry at either end.
    if (cut_.isEnd() && cut_.isSliceOf(shape_)) return slicer_.partOf(operand, cut);
    if (size != cut.period || !size.isStatic()) return nullptr;
    // Only the run will tell whether this operand has one entry or one for each head.
    Ints target(shape.size() - cut.axis, 1);
    target[0] = size.value();
    return emit_.slice(emit_.build(Op::Expand, {{"input", &operand}, {"shape", target}}), cut.axis, cut.begin,
                       cut.end);
  }

  /// Returns the part that was asked for, and records those of the other results, as `cutOf` cuts them.
  Value* copy(FunctionRef<std::optional<Cut>(const AxisMap::Tensor&, Dim size)> cutOf = {},
              std::vector<Attribute> changed = {}) const {
    const Values outputs = emit_.copy(node_, inputs_, std::move(changed));
    for (const auto [position, part] : llvm::enumerate(outputs)) {
      if (!part || position == whole_.outputIndex()) continue;
      Value& other = *node_.output(position);
      const size_t axis = *map_.outputs[position]->axisOf(label_);
      if (const std::optional<Cut> cut = cutOf(*map_.outputs[position], (*shapes_.shape(other))[axis]))
        slicer_.adopt(other, cut->on(axis), *part);
    }
    return outputs.empty() ? nullptr : outputs[whole_.outputIndex()];
  }

  Value* shared() {
    const auto sameCut = [&](const AxisMap::Tensor&, Dim size) { return std::optional(sameCutOf(size)); };
    const bool isGiven = cutOperands(sameCut, shape_[cut_.axis]);
    if (map_.sizesParameter.empty()) return copy(sameCut);

    const shape::NodeFacts facts(node_, shapes_);
    Value*& sizes = inputs_[*facts.inputNamed(map_.sizesParameter)];
    if (const int64_t position = cut_.axis - rank_ + std::ssize(*facts.list(map_.sizesParameter));
        position >= 0)
      sizes = emit_.withEntry(sizes, position, isGiven ? emit_.constant({1}) : cutEntry(sizes, position));
    return map_.inputs[0] && inputs_[0] && hasShapeOfPart(*inputs_[0]) ? inputs_[0] : copy();
  }

  /// Some queries of an Attention. Its map calls them Mixed if it is causal, which hides nothing from the
  /// last query, or if it gives a cache, which does not depend on them. The clone takes over the cache.
  Value* queries() {
    constexpr size_t lengthsInput = 6, scoresOutput = 3;
    const bool isCausal = node_.intAttribute("is_causal").value_or(0) != 0;
    const Dim tokens = ordinarySize(shape_[cut_.axis]);
    const bool seesAllKeys = cut_ == Cut::slice(cut_.axis, tokens, -1, Cut::toEnd) &&
                             ordinarySize(shapeOf(1)[cut_.axis]) == tokens && !node_.input(lengthsInput);
    if ((isCausal && !seesAllKeys) || node_.output(scoresOutput) || node_.attribute("left_window_size") ||
        node_.attribute("right_window_size"))
      return nullptr;
    cutOperands([&](const AxisMap::Tensor&, Dim size) { return std::optional(sameCutOf(size)); },
                shape_[cut_.axis]);
    std::vector<Attribute> changed;
    if (isCausal) changed.emplace_back("is_causal", int64_t{0});
    const Values results = emit_.copy(node_, inputs_, std::move(changed));
    for (size_t position = 1; position < results.size(); ++position) {
      if (!results[position]) continue;
      node_.graph().model().markDerived(*results[position], *node_.output(position));
      replaceAllUses(*node_.output(position), *results[position]);
    }
    return results.empty() ? nullptr : results[0];
  }

  /// A cut in whole groups, such as heads. Several heads of queries may read one of keys and values.
  Value* grouped() {
    const int64_t count = map_.outputs[0]->groups, period = cut_.period.value(), width = period / count;
    if (!cut_.isSliceOf(shape_) || period % count != 0 || cut_.begin % width != 0 || cut_.end % width != 0)
      return nullptr;
    const Cut wanted{0, count, cut_.begin / width, cut_.end / width};
    std::vector<Attribute> counts;
    const auto cutOf = [&](const AxisMap::Tensor& tensor, Dim size) -> std::optional<Cut> {
      const int64_t ratio = count / tensor.groups, length = size.asStatic().value_or(0) / tensor.groups;
      if (count % tensor.groups != 0 || length == 0) return std::nullopt;
      const int64_t begin = wanted.begin / ratio, end = (wanted.end + ratio - 1) / ratio;
      if (end - begin > 1 && (end - begin) * ratio != wanted.width()) return std::nullopt;
      if (node_.intAttribute(tensor.groupsAttribute).value_or(0) != 0 &&
          std::ranges::count(counts, tensor.groupsAttribute, &Attribute::name) == 0)
        counts.emplace_back(tensor.groupsAttribute, end - begin);
      return Cut{0, tensor.groups * length, begin * length, end * length};
    };
    cutOperands(cutOf, count);
    return copy(cutOf, counts);
  }

  /// The result is made of runs of its operands, so the part is too.
  Value* windowed() {
    const auto isOtherCut = [&](Label label) { return label != label_ && map_.roles[label] != Role::Shared; };
    if (llvm::any_of(map_.result(whole_.outputIndex()), isOtherCut)) return nullptr;
    if (map_.sourceOf(cut_.axis, shapeOf(0), shape_, whole_.outputIndex()) &&
        map_.roles[label_] != Role::Joined)
      return slicer_.partOf(*inputs_[0], cut_);
    if (!cut_.period.isStatic() || !cut_.isSliceOf(shape_)) return nullptr;
    Values parts;
    size_t input = 0;
    for (const AxisMap::Window& window : map_.windows) {
      if (window.result != label_) continue;
      while (!map_.inputs[input] || !map_.inputs[input]->axisOf(window.operand))
        ++input;
      const Dim size = shapeOf(input)[cut_.axis], shift = window.offset - window.first;
      if (window.stride != 1 || !size.isStatic() || !shift.isStatic() || !window.count.isStatic())
        return nullptr;
      const int64_t begin = std::max(cut_.begin, window.first.value()),
                    end = std::min(cut_.end, (window.first + window.count).value());
      if (begin < end)
        parts.push_back(slicer_.partOf(
            *inputs_[input], {cut_.axis, size.value(), begin + shift.value(), end + shift.value()}));
    }
    return emit_.concat(parts, cut_.axis);
  }

  /// What the cut leaves of the size that entry `position` of `list` gives its axis.
  Value* cutEntry(Value* list, int64_t position) const {
    if (const Dim size = cut_.sizeIn(shape_); size.isStatic()) return emit_.constant({size.value()});
    Value* width = slicer_.widthOf(cut_, emit_);
    if (cut_.isSliceOf(shape_)) return width;
    Value* periods = emit_.build(
        Op::Div, {{"A", emit_.slice(list, 0, position, position + 1)}, {"B", slicer_.periodOf(cut_, emit_)}});
    return emit_.build(Op::Mul, {{"A", periods}, {"B", width}});
  }

  /// The target of a Reshape whose input has been cut by `cuts`.
  Value* targetAfter(const Cuts& cuts) const {
    Value* target = node_.input(1);
    const std::optional<Dims> entries = target ? shapes_.contents(*target) : std::nullopt;
    if (!entries || std::ssize(*entries) != rank_) return nullptr;
    const Dim entry = (*entries)[cut_.axis];
    const bool copiesCutAxis = entry == 0 && cuts.size() == 1 && cuts[0] == cut_;
    const bool isStatic = cut_.sizeIn(shape_).isStatic(), readsEntry = !isStatic && !cut_.isSliceOf(shape_);
    if (!copiesCutAxis && (entry != -1 || isStatic)) {
      if (readsEntry && (entry == 0 || entry.isUnknown() || entry.lowerBound() < 0)) return nullptr;
      target = emit_.withEntry(target, cut_.axis, cutEntry(target, cut_.axis));
    }
    // A 0 would now copy a size that has shrunk.
    for (const Cut& cut : cuts) {
      if (cut.axis == cut_.axis || cut.axis >= rank_ || (*entries)[cut.axis] != 0) continue;
      if (!shape_[cut.axis].isStatic()) return nullptr;
      target = emit_.withEntry(target, cut.axis, emit_.constant({shape_[cut.axis].value()}));
    }
    return target;
  }

  bool hasShapeOfPart(const Value& value) const {
    std::vector<Dim> wanted(shape_.begin(), shape_.end());
    wanted[cut_.axis] = cut_.sizeIn(shape_);
    const std::optional<Dims> shape = shapes_.shape(value);
    return shape && proveEqual(*shape, wanted) == Truth::True;
  }

  Value* reshaping() {
    const std::optional<Cuts> cuts = cutsBefore(node_, cut_, shapes_);
    if (!cuts) return nullptr;
    if (node_.is(Op::Reshape)) {
      // In a target, 0 does not mean that an axis is empty.
      if (cut_.mayBeEmpty()) return nullptr;
      Value* target = targetAfter(*cuts);
      if (!target) return nullptr;
      inputs_[1] = target;
    }
    for (const Cut& cut : *cuts)
      cutInput(0, cut);
    // What is left of repeating a key/value head ends where it began.
    for (Value* source = inputs_[0]; source; source = source->producer()->input(0)) {
      if (hasShapeOfPart(*source)) return source;
      if (!source->producer() || !hasTrait(source->producer()->op(), Trait::Reshaping) ||
          !source->graph().model().allowsAbsorbing(*source) || slicer_.isPending(*source))
        break;
    }
    return copy();
  }

  /// For a Gather whose indices are constants. Grouped queries pick their key/value heads so.
  Value* gathered() {
    const std::optional<int64_t> axis = axisOf(node_, shapeOf(0).size());
    const std::optional<Ints> indices = intsOf(node_, "indices");
    const int64_t size = sizeOf(0, *axis);
    if (!indices || size == 0 || !cut_.isSliceOf(shape_) || cut_.width() == 0) return nullptr;

    Ints picked(indices->begin() + cut_.begin, indices->begin() + cut_.end);
    for (int64_t& index : picked)
      index = fromFront(index, size).value_or(-1);
    const auto [first, last] = std::ranges::minmax(picked);
    if (first < 0) return nullptr;
    for (int64_t& index : picked)
      index -= first;
    cutInput(0, {*axis, size, first, last + 1});
    if (llvm::equal(picked, llvm::seq<int64_t>(last + 1 - first))) return inputs_[0];
    inputs_[1] = emit_.constant(picked);
    return copy();
  }

  Slicer& slicer_;
  Shapes& shapes_;
  Value& whole_;
  Node& node_;
  const AxisMap& map_;
  const Cut cut_;
  const Label label_;
  const Dims shape_;
  const int64_t rank_;
  const Emitter emit_;
  /// Of the clone.
  Values inputs_;
};

} // namespace

Value* cloneForPart(Slicer& slicer, Value& whole, const Cut& cut) {
  const std::optional<AxisMap> map = ops::axisMapOf(*whole.producer(), slicer.shapes());
  return map ? PartCloner(slicer, whole, cut, *map).clone() : nullptr;
}

} // namespace graft::llm

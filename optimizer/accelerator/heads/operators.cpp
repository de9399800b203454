// For each operator, the parts of its operands that give a part of its result.
#include "optimizer/accelerator/heads/slicer.h"
#include "runtime/schema/traits.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <algorithm>
#include <array>

namespace graft::llm {
namespace {

class PartCloner {
public:
  PartCloner(Slicer& slicer, Value& whole, const Cut& cut)
      : slicer_(slicer),
        shapes_(slicer.shapes()),
        whole_(whole),
        node_(*whole.producer()),
        cut_(cut),
        shape_(*shapes_.shape(whole)),
        rank_(std::ssize(shape_)),
        emit_(slicer.before(node_)),
        inputs_(node_.inputs().begin(), node_.inputs().end()) {}

  Value* clone() {
    const Op op = node_.op();
    if (op == Op::Unknown || inputs_.empty() || node_.hasReferenceAttribute()) return nullptr;
    if (op != Op::Split && op != Op::Attention && whole_.outputIndex() != 0) return nullptr;
    if (hasTrait(op, Trait::UnaryElementwise)) return withDataCut(cut_);
    if (hasTrait(op, Trait::Broadcasting) || op == Op::PRelu) return elementwise();
    if (!shapes_.shape(*inputs_[0])) return nullptr;
    if (hasTrait(op, Trait::Reduction)) return reduction();
    if (hasTrait(op, Trait::Reshaping) || op == Op::Transpose) return movement();
    switch (op) {
    case Op::Attention: return attention();
    case Op::Concat: return concatenation();
    case Op::Conv: return convolution();
    case Op::DequantizeLinear:
    case Op::QuantizeLinear: return quantization();
    case Op::Expand: return expansion();
    case Op::Gather: return gathering();
    case Op::Gemm: return gemm();
    case Op::LayerNormalization:
    case Op::RMSNormalization: return cut_.axis < axisOf(node_, rank_).value_or(0) ? elementwise() : nullptr;
    case Op::LogSoftmax:
    case Op::LpNormalization:
    case Op::Softmax: return alongOtherAxis();
    case Op::MatMul: return product();
    case Op::Pad: return padding();
    case Op::RotaryEmbedding: return rotation();
    case Op::Slice: return slicing();
    case Op::Split: return splitting();
    case Op::TensorScatter: return cacheUpdate();
    case Op::Tile: return tiling();
    default: return nullptr;
    }
  }

private:
  Dims shapeOf(size_t input) const { return shapes_.shape(*inputs_[input]).value_or(Dims()); }
  int64_t rankOf(size_t input) const { return std::ssize(shapeOf(input)); }
  int64_t sizeOf(size_t input, int64_t axis) const {
    return axis < rankOf(input) ? shapeOf(input)[axis].asStatic().value_or(0) : 0;
  }

  /// Both leave a null input on failure, and with one there is no copy.
  void cutInput(size_t input, const Cut& cut) {
    if (input < inputs_.size() && inputs_[input]) inputs_[input] = slicer_.partOf(*inputs_[input], cut);
  }
  /// For an operand that is broadcast to `shape`, of which `cut` is wanted.
  void cutBroadcastInput(size_t input, const Cut& cut, Dims shape) {
    if (input >= inputs_.size() || !inputs_[input]) return;
    const int64_t axis = cut.axis - (std::ssize(shape) - rankOf(input));
    if (!shapes_.rank(*inputs_[input]))
      inputs_[input] = nullptr;
    else if (axis >= 0 && shapeOf(input)[axis] != 1)
      inputs_[input] = broadcastPart(*inputs_[input], cut.on(axis), shape[cut.axis]);
  }

  Value* broadcastPart(Value& operand, const Cut& cut, Dim size) {
    const Dims shape = *shapes_.shape(operand);
    if (ordinarySize(shape[cut.axis]) == ordinarySize(size) || shape[cut.axis].lowerBound() > 1)
      return slicer_.partOf(operand, cut);
    if (size != cut.period) return nullptr;
    // Only the run will tell whether this operand has one entry or one for each head.
    Ints target(shape.size() - cut.axis, 1);
    target[0] = cut.period;
    return emit_.slice(emit_.build(Op::Expand, {{"input", &operand}, {"shape", target}}), cut.axis, cut.begin,
                       cut.end);
  }

  Value* copy(std::vector<Attribute> changed = {}) const {
    const Values outputs = emit_.copy(node_, inputs_, std::move(changed));
    return outputs.empty() ? nullptr : outputs[0];
  }

  Value* withDataCut(const Cut& cut) {
    cutInput(0, cut);
    return copy();
  }

  Value* elementwise() {
    for (size_t input = 0; input < inputs_.size(); ++input)
      cutBroadcastInput(input, cut_, shape_);
    return copy();
  }

  Value* alongOtherAxis() {
    const std::optional<int64_t> axis = axisOf(node_, rank_);
    const bool flattens =
        meaningSince(node_.op(), node_.graph().opset()) != meaningSince(node_.op(), latestOpset);
    return axis && (cut_.axis < *axis || (cut_.axis > *axis && !flattens)) ? withDataCut(cut_) : nullptr;
  }

  Value* reduction() {
    std::optional<Ints> axes = axesOf(node_, "axes", rankOf(0));
    if (!axes || axes->empty()) return nullptr;
    std::ranges::sort(*axes);
    int64_t axis = cut_.axis;
    if (node_.intAttribute("keepdims") == 0)
      for (const int64_t reduced : *axes)
        axis += reduced <= axis ? 1 : 0;
    return llvm::is_contained(*axes, axis) ? nullptr : withDataCut(cut_.on(axis));
  }

  Value* product() {
    if (rankOf(0) < 2 || rankOf(1) < 2) return nullptr;
    if (cut_.axis < rank_ - 2) return elementwise();
    const size_t input = cut_.axis == rank_ - 1 ? 1 : 0;
    cutInput(input, cut_.on(cut_.axis - (rank_ - rankOf(input))));
    return copy();
  }

  Value* gemm() {
    if (rank_ != 2) return nullptr;
    const bool isTransposed = node_.intAttribute(cut_.axis == 0 ? "transA" : "transB") != 0;
    cutInput(cut_.axis, cut_.on(isTransposed ? 1 - cut_.axis : cut_.axis));
    cutBroadcastInput(2, cut_, shape_);
    return copy();
  }

  Value* convolution() {
    if (cut_.axis != 1 || node_.intAttribute("group") != 1) return nullptr;
    cutInput(1, cut_.on(0));
    cutInput(2, cut_.on(0));
    return copy();
  }

  Value* quantization() {
    if (!shapes_.rank(*inputs_[1])) return nullptr;
    std::optional<Cut> parameters;
    if (const int64_t block = node_.intAttribute("block_size").value_or(0); block > 0) {
      if (axisOf(node_, rank_) == cut_.axis) return nullptr;
      parameters = cut_;
    } else if (axisOf(node_, rank_) == cut_.axis && rankOf(1) == 1 && shapeOf(1)[0] != 1) {
      parameters = cut_.on(0);
    }
    if (parameters)
      for (const size_t input : {1, 2})
        cutInput(input, *parameters);
    return withDataCut(cut_);
  }

  /// `list` with another entry at `position`.
  Value* withEntry(Value* list, int64_t position, Value* entry) const {
    const std::optional<Ints> length = list ? shapes_.facts(*list).staticShape() : std::nullopt;
    if (!length || length->size() != 1) return nullptr;
    Values entries{entry};
    if (position > 0) entries.insert(entries.begin(), emit_.slice(list, 0, 0, position));
    if (position + 1 < length->front())
      entries.push_back(emit_.slice(list, 0, position + 1, length->front()));
    return emit_.concat(entries, 0);
  }

  /// What the cut leaves of the size that entry `position` of `list` gives its axis.
  Value* cutEntry(Value* list, int64_t position) const {
    if (const Dim size = cut_.sizeIn(shape_); size.isStatic()) return emit_.constant({size.value()});
    Value* periods =
        emit_.build(Op::Div, {{"A", emit_.slice(list, 0, position, position + 1)}, {"B", cut_.period}});
    return emit_.build(Op::Mul, {{"A", periods}, {"B", cut_.width()}});
  }

  /// The target of a Reshape whose input has been cut by `cuts`.
  Value* targetAfter(const Cuts& cuts) const {
    Value* target = node_.input(1);
    const std::optional<Dims> entries = target ? shapes_.contents(*target) : std::nullopt;
    if (!entries || std::ssize(*entries) != rank_) return nullptr;
    const Dim entry = (*entries)[cut_.axis];
    const bool copiesCutAxis = entry == 0 && cuts.size() == 1 && cuts[0] == cut_;
    if (!copiesCutAxis && (entry != -1 || shape_[cut_.axis].isStatic())) {
      if (!shape_[cut_.axis].isStatic() && (entry == 0 || entry.isUnknown() || entry.lowerBound() < 0))
        return nullptr;
      target = withEntry(target, cut_.axis, cutEntry(target, cut_.axis));
    }
    // A 0 would now copy a size that has shrunk.
    for (const Cut& cut : cuts) {
      if (cut.axis == cut_.axis || cut.axis >= rank_ || (*entries)[cut.axis] != 0) continue;
      if (!shape_[cut.axis].isStatic()) return nullptr;
      target = withEntry(target, cut.axis, emit_.constant({shape_[cut.axis].value()}));
    }
    return target;
  }

  bool hasShapeOfPart(const Value& value) const {
    std::vector<Dim> wanted(shape_.begin(), shape_.end());
    wanted[cut_.axis] = cut_.sizeIn(shape_);
    const std::optional<Dims> shape = shapes_.shape(value);
    return shape && proveEqual(*shape, wanted) == Truth::True;
  }

  Value* movement() {
    const std::optional<Cuts> cuts = cutsBefore(node_, cut_, shapes_);
    if (!cuts) return nullptr;
    if (node_.is(Op::Reshape)) {
      Value* target = targetAfter(*cuts);
      if (!target) return nullptr;
      inputs_[1] = target;
    }
    for (const Cut& cut : *cuts)
      cutInput(0, cut);
    if (node_.is(Op::Transpose)) return copy();
    // What is left of repeating a key/value head ends where it began.
    for (Value* source = inputs_[0]; source; source = source->producer()->input(0)) {
      if (hasShapeOfPart(*source)) return source;
      if (!source->producer() || !hasTrait(source->producer()->op(), Trait::Reshaping) ||
          !source->graph().model().allowsAbsorbing(*source))
        break;
    }
    return copy();
  }

  Value* expansion() {
    const std::optional<Dims> target = shapes_.contents(*inputs_[1]);
    if (!target) return nullptr;
    const int64_t axis = cut_.axis - (rank_ - rankOf(0)),
                  position = cut_.axis - (rank_ - std::ssize(*target));
    const bool repeats = axis < 0 || shapeOf(0)[axis] == 1;
    if (position >= 0)
      inputs_[1] =
          withEntry(inputs_[1], position, repeats ? cutEntry(inputs_[1], position) : emit_.constant({1}));
    cutBroadcastInput(0, cut_, shape_);
    return inputs_[0] && hasShapeOfPart(*inputs_[0]) ? inputs_[0] : copy();
  }

  Value* tiling() {
    const std::optional<Ints> repeats = intsOf(node_, "repeats");
    if (!repeats || std::ssize(*repeats) != rank_) return nullptr;
    if ((*repeats)[cut_.axis] == 1) return withDataCut(cut_);
    if (shapeOf(0)[cut_.axis] != 1) return nullptr;
    inputs_[1] = withEntry(inputs_[1], cut_.axis, cutEntry(inputs_[1], cut_.axis));
    return hasShapeOfPart(*inputs_[0]) ? inputs_[0] : copy();
  }

  Value* gathering() {
    const std::optional<int64_t> axis = axisOf(node_, rankOf(0));
    if (!axis || !shapes_.rank(*inputs_[1])) return nullptr;
    if (cut_.axis < *axis) return withDataCut(cut_);
    if (cut_.axis >= *axis + rankOf(1)) return withDataCut(cut_.on(cut_.axis - rankOf(1) + 1));
    const std::optional<Ints> indices = rankOf(1) == 1 ? intsOf(node_, "indices") : std::nullopt;
    const int64_t size = sizeOf(0, *axis);
    if (!indices || size == 0 || !cut_.isSliceOf(shape_)) return nullptr;

    // Grouped queries pick their key/value heads so.
    Ints picked(indices->begin() + cut_.begin, indices->begin() + cut_.end);
    for (int64_t& index : picked)
      index += index < 0 ? size : 0;
    const auto [first, last] = std::ranges::minmax(picked);
    if (first < 0 || last >= size) return nullptr;
    for (int64_t& index : picked)
      index -= first;
    cutInput(0, {*axis, size, first, last + 1});
    if (llvm::equal(picked, llvm::seq<int64_t>(last + 1 - first))) return inputs_[0];
    inputs_[1] = emit_.constant(picked);
    return copy();
  }

  Value* concatenation() {
    if (axisOf(node_, rank_) != cut_.axis) {
      for (size_t input = 0; input < inputs_.size(); ++input)
        cutInput(input, cut_);
      return copy();
    }
    if (!cut_.isSliceOf(shape_)) return nullptr;
    Values parts;
    int64_t offset = 0;
    for (size_t input = 0; input < inputs_.size(); ++input) {
      const int64_t size = sizeOf(input, cut_.axis);
      const Cut cut{cut_.axis, size, std::max<int64_t>(cut_.begin - offset, 0),
                    std::min(cut_.end - offset, size)};
      if (cut.width() > 0) parts.push_back(slicer_.partOf(*inputs_[input], cut));
      offset += size;
    }
    return offset == cut_.period ? emit_.concat(parts, cut_.axis) : nullptr;
  }

  /// For a result that is the data from `offset` on, along the axis of the cut.
  Value* partAt(int64_t offset) {
    const int64_t size = sizeOf(0, cut_.axis);
    if (!cut_.isSliceOf(shape_) || offset < 0 || offset + cut_.period > size) return nullptr;
    return slicer_.partOf(*inputs_[0], {cut_.axis, size, offset + cut_.begin, offset + cut_.end});
  }

  Value* slicing() {
    const std::optional<Ints> axes = axesOf(node_, "axes", rank_);
    if (!axes) return nullptr;
    if (!llvm::is_contained(*axes, cut_.axis)) return withDataCut(cut_);
    const std::optional<Ints> starts = intsOf(node_, "starts");
    if (axes->size() != 1 || !starts || starts->size() != 1 || intsOf(node_, "steps") != Ints{1})
      return nullptr;
    if (starts->front() == 0 && shapeOf(0)[cut_.axis] == shape_[cut_.axis])
      return slicer_.partOf(*inputs_[0], cut_);
    return partAt(starts->front() + (starts->front() < 0 ? sizeOf(0, cut_.axis) : 0));
  }

  Value* splitting() {
    if (axisOf(node_, rank_) != cut_.axis) {
      cutInput(0, cut_);
      return adoptOthers(emit_.copy(node_, inputs_), [&](size_t) { return cut_; });
    }
    Dim offset = 0;
    for (const Value* earlier : node_.outputs().first(whole_.outputIndex())) {
      if (!earlier || !shapes_.shape(*earlier)) return nullptr;
      offset = offset + (*shapes_.shape(*earlier))[cut_.axis];
    }
    return offset.isStatic() ? partAt(offset.value()) : nullptr;
  }

  /// Returns the one of `outputs` that was asked for.
  Value* adoptOthers(const Values& outputs, FunctionRef<Cut(size_t position)> cutAt) const {
    for (size_t position = 0; position < outputs.size(); ++position)
      if (outputs[position] && position != whole_.outputIndex() && shapes_.shape(*node_.output(position)))
        slicer_.adopt(*node_.output(position), cutAt(position), *outputs[position]);
    return outputs.empty() ? nullptr : outputs[whole_.outputIndex()];
  }

  Value* padding() {
    const std::optional<Ints> pads = padsOf(node_, rank_);
    return pads && (*pads)[cut_.axis] == 0 && (*pads)[cut_.axis + rank_] == 0 ? withDataCut(cut_) : nullptr;
  }

  Value* cacheUpdate() {
    if (cut_.axis == 0 || axisOf(node_, rank_) == cut_.axis) return nullptr;
    cutInput(1, cut_);
    return withDataCut(cut_);
  }

  /// The cut in whole heads, for a result of shape [batch, heads, tokens, size] or [batch, tokens, heads *
  /// size].
  std::optional<Cut> headsOfCut(std::string_view countAttribute) const {
    if (!cut_.isSliceOf(shape_) || cut_.axis != (rank_ == 4 ? 1 : 2)) return std::nullopt;
    if (rank_ == 4) return cut_;
    const int64_t count = node_.intAttribute(countAttribute).value_or(0);
    if (count <= 0 || cut_.period % count != 0) return std::nullopt;
    const int64_t size = cut_.period / count;
    if (cut_.begin % size != 0 || cut_.end % size != 0) return std::nullopt;
    return Cut{1, count, cut_.begin / size, cut_.end / size};
  }

  void cutHeadsOf(size_t input, const Cut& heads) {
    if (rank_ == 4) return cutInput(input, heads);
    const int64_t size = sizeOf(input, 2) / heads.period;
    if (size == 0)
      inputs_[input] = nullptr;
    else
      cutInput(input, {2, heads.period * size, heads.begin * size, heads.end * size});
  }

  Value* rotation() {
    const std::optional<Cut> heads = headsOfCut("num_heads");
    if (!heads) return nullptr;
    cutHeadsOf(0, *heads);
    return node_.intAttribute("num_heads").value_or(0) == 0 ? copy() : copy({{"num_heads", heads->width()}});
  }

  Value* attention() {
    enum Input : uint8_t { Queries, Keys, Contents, Mask, PastKeys, PastContents };
    constexpr size_t scoresOutput = 3;
    const std::optional<Cut> heads = whole_.outputIndex() == 0 ? headsOfCut("q_num_heads") : std::nullopt;
    const int64_t keyCount = rank_ == 4 ? sizeOf(Keys, 1) : node_.intAttribute("kv_num_heads").value_or(0);
    if (!heads || keyCount <= 0 || heads->period % keyCount != 0) return nullptr;
    const int64_t group = heads->period / keyCount;
    const Cut keys{1, keyCount, heads->begin / group, (heads->end + group - 1) / group};
    if (keys.width() > 1 && keys.width() * group != heads->width()) return nullptr;

    cutHeadsOf(Queries, *heads);
    for (const size_t input : {Keys, Contents})
      cutHeadsOf(input, keys);
    for (const size_t input : {PastKeys, PastContents})
      cutInput(input, keys);
    cutBroadcastInput(Mask, *heads, std::array<Dim, 4>{1, heads->period, 1, 1});
    std::vector<Attribute> counts;
    if (node_.attribute("q_num_heads")) counts.emplace_back("q_num_heads", heads->width());
    if (node_.attribute("kv_num_heads")) counts.emplace_back("kv_num_heads", keys.width());
    return adoptOthers(emit_.copy(node_, inputs_, std::move(counts)),
                       [&](size_t position) { return position == scoresOutput ? *heads : keys; });
  }

  Slicer& slicer_;
  Shapes& shapes_;
  Value& whole_;
  Node& node_;
  const Cut cut_;
  const Dims shape_;
  const int64_t rank_;
  const Emitter emit_;
  /// Of the clone.
  Values inputs_;
};

} // namespace

Value* cloneForPart(Slicer& slicer, Value& whole, const Cut& cut) {
  return PartCloner(slicer, whole, cut).clone();
}

} // namespace graft::llm

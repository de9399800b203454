// How operators tie the axes of their results to those of their operands.
#include "graft/traversal.h"
#include "optimizer/accelerator/labels.h"
#include "optimizer/accelerator/resize/plan.h"
#include "optimizer/accelerator/resize/seeds.h"
#include "runtime/schema/traits.h"

namespace graft::llm::resize {
namespace {

/// Each method returns whether it could follow the node.
class Relater {
public:
  Relater(Plan& plan, Node& node)
      : plan_(plan), node_(node), data_(plan.input(node, 0)), result_(plan.output(node)) {}

  bool relate() {
    const Op op = node_.op();
    if (hasTrait(op, Trait::Broadcasting)) return broadcastOperands();
    if (hasTrait(op, Trait::UnaryElementwise)) return keepShape();
    if (hasTrait(op, Trait::Reduction)) return reduce(plan_.list(node_, "axes"));
    switch (op) {
    case Op::BatchNormalization:
    case Op::CumSum:
    case Op::DequantizeLinear:
    case Op::Dropout:
    case Op::DynamicQuantizeLinear:
    case Op::GroupNormalization:
    case Op::Hardmax:
    case Op::InstanceNormalization:
    case Op::LayerNormalization:
    case Op::LogSoftmax:
    case Op::LpNormalization:
    case Op::PRelu:
    case Op::QuantizeLinear:
    case Op::RMSNormalization:
    case Op::SequenceAt:
    case Op::Softmax: return keepShape();
    case Op::ArgMax:
    case Op::ArgMin: return reduce(Ints{*node_.intAttribute("axis")});
    case Op::Attention: return attend();
    case Op::Concat: return concatenate();
    case Op::Conv: return convolve();
    case Op::Einsum:
    case Op::Gemm:
    case Op::MatMul:
    case Op::MatMulInteger: return contract();
    case Op::Flatten: return flatten();
    case Op::Gather: return gather();
    case Op::GatherElements: return indexElements(result_);
    case Op::GatherND: return indexSlices(result_);
    case Op::NonZero: return true;
    case Op::OneHot: return equalWithout(result_, {*node_.intAttribute("axis")}, data_);
    case Op::RotaryEmbedding: return rotate();
    case Op::ScatterElements: return keepShape() && indexElements(plan_.input(node_, 2));
    case Op::ScatterND: return keepShape() && indexSlices(plan_.input(node_, 2));
    case Op::SplitToSequence:
    case Op::TopK: return cutAxis();
    case Op::Squeeze: return squeeze();
    case Op::Transpose: return transpose();
    case Op::Unsqueeze: return equalWithout(result_, plan_.list(node_, "axes").value_or(Ints()), data_);
    default: return false;
    }
  }

private:
  bool equal(AxisSpan a, AxisSpan b) {
    if (a.size() != b.size()) return false;
    for (const auto [x, y] : llvm::zip(a, b))
      plan_.solver.equal(node_, x, y);
    return true;
  }

  static bool isAmong(const Ints& positions, size_t position, size_t rank) {
    const auto fromFront = static_cast<int64_t>(position);
    return llvm::is_contained(positions, fromFront) ||
           llvm::is_contained(positions, fromFront - static_cast<int64_t>(rank));
  }

  static Axes without(AxisSpan axes, const Ints& positions) {
    Axes kept;
    for (const auto [position, axis] : llvm::enumerate(axes))
      if (!isAmong(positions, position, axes.size())) kept.push_back(axis);
    return kept;
  }

  bool equalWithout(AxisSpan longer, const Ints& positions, AxisSpan shorter) {
    return equal(without(longer, positions), shorter);
  }

  void broadcast(AxisSpan result, AxisSpan operand) {
    for (const auto [to, from] : llvm::zip(llvm::reverse(result), llvm::reverse(operand)))
      plan_.solver.broadcast(node_, to, from);
  }

  bool broadcastOperands() {
    for (size_t position = 0; position < node_.inputs().size(); ++position)
      if (inputBroadcasts(node_.op(), position)) broadcast(result_, plan_.input(node_, position));
    return true;
  }

  bool keepShape() {
    if (node_.is(Op::Dropout) && node_.output(1)) equal(data_, plan_.output(node_, 1));
    return equal(data_, result_) && broadcastOperands();
  }

  bool reduce(const std::optional<Ints>& axes) {
    if (!axes && Plan::has(node_, "axes")) return false;
    if (!axes || axes->empty()) return node_.intAttribute("noop_with_empty_axes") != 1 || keepShape();
    return equalWithout(data_, *axes, result_.size() == data_.size() ? without(result_, *axes) : result_);
  }

  bool squeeze() {
    const std::optional<Ints> axes = plan_.list(node_, "axes");
    if (!axes) {
      plan_.solver.regroup(node_, data_, result_);
      return true;
    }
    for (const auto [position, axis] : llvm::enumerate(data_))
      if (isAmong(*axes, position, data_.size())) plan_.solver.fix(node_, axis);
    return equalWithout(data_, *axes, result_);
  }

  bool flatten() {
    const int64_t given = *node_.intAttribute("axis");
    const size_t axis = given < 0 ? given + data_.size() : given;
    plan_.solver.regroup(node_, AxisSpan(data_).take_front(axis), result_[0]);
    plan_.solver.regroup(node_, AxisSpan(data_).drop_front(axis), result_[1]);
    return true;
  }

  bool transpose() {
    const std::optional<Ints> permutation = plan_.list(node_, "perm");
    Axes moved(data_.rbegin(), data_.rend());
    for (size_t axis = 0; permutation && axis < moved.size(); ++axis)
      moved[axis] = data_[(*permutation)[axis]];
    return equal(moved, result_);
  }

  bool concatenate() {
    const std::optional<int64_t> axis = axisOf(node_, result_.size());
    if (!axis) return false;
    Axes parts;
    for (size_t position = 0; position < node_.inputs().size(); ++position) {
      const Axes part = plan_.input(node_, position);
      // Exporters start a cache from an empty tensor of any rank.
      if (llvm::any_of(part, [&](Axis one) { return plan_.solver.size(one) == 0; })) continue;
      if (!equalWithout(part, {*axis}, without(result_, {*axis}))) return false;
      parts.push_back(part[*axis]);
    }
    plan_.solver.sum(node_, result_[*axis], parts);
    return true;
  }

  bool cutAxis() {
    const std::optional<int64_t> axis = axisOf(node_, data_.size());
    if (!axis) return false;
    if (node_.is(Op::SplitToSequence)) plan_.solver.fix(node_, data_[*axis]);
    for (const Value* output : node_.outputs()) {
      if (!output) continue;
      const Axes cut = plan_.axes(*output);
      if (!equalWithout(data_, {*axis}, cut.size() == data_.size() ? without(cut, {*axis}) : cut))
        return false;
    }
    return true;
  }

  bool contract() {
    const std::optional<Labelled> labels = labelContraction(node_, plan_.shapes);
    if (!labels) return false;
    llvm::SmallDenseMap<Label, Axis> axisOfLabel;
    for (const auto [label, axis] : llvm::zip(labels->result, result_))
      axisOfLabel[label] = axis;
    for (const auto [position, operand] : llvm::enumerate(labels->operands))
      for (const auto [label, axis] : llvm::zip(operand, plan_.input(node_, position))) {
        const Axis first = axisOfLabel.try_emplace(label, axis).first->second;
        if (llvm::is_contained(labels->result, label))
          plan_.solver.broadcast(node_, first, axis);
        else
          plan_.solver.equal(node_, first, axis);
      }
    return broadcastOperands();
  }

  /// Without a stride, a spatial axis differs from the input's by a number.
  bool convolve() {
    const Ints strides = plan_.list(node_, "strides").value_or(Ints(data_.size(), 1));
    AxisSolver& solver = plan_.solver;
    solver.equal(node_, data_[0], result_[0]);
    solver.fix(node_, data_[1]);
    for (const auto [from, to, stride] :
         llvm::zip(llvm::drop_begin(data_, 2), llvm::drop_begin(result_, 2), strides)) {
      if (stride != 1) {
        solver.fix(node_, from);
        continue;
      }
      const int64_t margin = solver.size(to) - solver.size(from);
      const Axis difference = solver.add(std::abs(margin));
      solver.seed(difference, std::abs(margin));
      solver.sum(node_, margin < 0 ? from : to, {margin < 0 ? to : from, difference});
    }
    return true;
  }

  /// A table that is computed or cut to size, with just an entry for each position, has to grow with them.
  void growWithPositions(Axis entries) {
    const Dim context = plan_.symbols.context();
    const Value* indices = node_.input(1);
    while (indices->producer() &&
           (hasTrait(indices->producer()->op(), Trait::Reshaping) || indices->producer()->is(Op::Cast)))
      indices = indices->producer()->input(0);
    if (indices->isGraphInput() && holdsPositions(*indices) && !node_.input(0)->constant() &&
        plan_.solver.size(entries) == plan_.symbols.before(context) &&
        plan_.symbols.after(context) > plan_.solver.size(entries))
      plan_.solver.assign(node_, entries, shape::DimVector{context});
  }

  bool gather() {
    const std::optional<int64_t> axis = axisOf(node_, data_.size());
    if (!axis) return false;
    growWithPositions(data_[*axis]);
    Axes picked(data_.begin(), data_.begin() + *axis);
    picked.append(plan_.input(node_, 1));
    picked.append(data_.begin() + *axis + 1, data_.end());
    return equal(picked, result_);
  }

  /// `elements` are those that the indices read or write.
  bool indexElements(AxisSpan elements) {
    const Axes indices = plan_.input(node_, 1);
    const Ints axis{*node_.intAttribute("axis")};
    return equal(indices, elements) && equalWithout(data_, axis, without(indices, axis));
  }

  bool indexSlices(AxisSpan slices) {
    Axes picked = plan_.input(node_, 1);
    const int64_t batchRank = node_.intAttribute("batch_dims").value_or(0);
    const int64_t depth = picked.empty() ? -1 : plan_.solver.size(picked.pop_back_val());
    if (depth < 0 || batchRank + depth > std::ssize(data_)) return false;
    equal(AxisSpan(data_).take_front(batchRank), AxisSpan(picked).take_front(batchRank));
    picked.append(data_.begin() + batchRank + depth, data_.end());
    return equal(picked, slices);
  }

  bool rotate() {
    const Axis tokens = data_[data_.size() - 2];
    for (const size_t position : {1, 2, 3})
      if (const Axes axes = plan_.input(node_, position); (position == 3) == (node_.input(3) != nullptr))
        plan_.solver.equal(node_, tokens, axes[1]);
    return keepShape();
  }

  /// In both of Attention's layouts the tokens are the last axis but one.
  bool attend() {
    const auto tokensOf = [](AxisSpan axes) { return axes[axes.size() - 2]; };
    AxisSolver& solver = plan_.solver;
    if (node_.input(6) || node_.output(3)) return false;
    equal(AxisSpan(data_).drop_back(), AxisSpan(result_).drop_back());
    Axis keys = tokensOf(plan_.input(node_, 1));
    solver.equal(node_, keys, tokensOf(plan_.input(node_, 2)));
    if (node_.input(4) && node_.input(5)) {
      const Axis past = tokensOf(plan_.input(node_, 4)), fresh = keys;
      solver.equal(node_, past, tokensOf(plan_.input(node_, 5)));
      keys = solver.add(solver.size(past) + solver.size(fresh));
      solver.sum(node_, keys, {past, fresh});
    }
    for (const size_t present : {1, 2})
      if (node_.output(present)) solver.equal(node_, keys, tokensOf(plan_.output(node_, present)));
    broadcast({tokensOf(data_), keys}, plan_.input(node_, 3));
    return true;
  }

  Plan& plan_;
  Node& node_;
  const Axes data_, result_;
};

/// Whether the node is valid as far as can be told, and each tensor that it touches has a rank.
bool isTransparent(Plan& plan, const Node& node) {
  const auto hasRank = [&](const Value* value) {
    if (!value) return true;
    const Facts& facts = plan.shapes.facts(*value);
    return facts.hasRank || (facts.contained && facts.contained->hasRank);
  };
  return node.schema() && node.output() && llvm::all_of(node.inputs(), hasRank) &&
         llvm::all_of(node.outputs(), hasRank) && !plan.shapes.infer(node).isContradiction();
}

} // namespace

void relateAxes(Plan& plan, Node& node) {
  if (node.is(Op::Constant) || hasTrait(node.op(), Trait::ShapeReader)) return;
  if (isTransparent(plan, node) && (relateSizedAxes(plan, node) || Relater(plan, node).relate())) return;
  const auto fixAxes = [&](const Value& value) {
    for (const Axis axis : plan.axes(value))
      plan.solver.fix(node, axis);
  };
  forEachOperand(node, fixAxes);
  for (const Value* output : node.outputs())
    if (output) fixAxes(*output);
}

} // namespace graft::llm::resize

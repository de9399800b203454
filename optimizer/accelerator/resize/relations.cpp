// Turns a node's axis map into relations between sizes.
#include "graft/traversal.h"
#include "optimizer/accelerator/resize/plan.h"
#include "optimizer/accelerator/resize/seeds.h"
#include "runtime/schema/traits.h"

namespace graft::llm::resize {
namespace {

class Relater {
public:
  Relater(ResizePlan& plan, Node& node, const AxisMap& map)
      : plan_(plan), solver_(plan.solver), node_(node), map_(map), axes_(map.roles.size()) {}

  /// Returns whether it could follow the node.
  bool relate() {
    for (const auto [position, result] : llvm::enumerate(map_.outputs))
      if (result) tie(result->labels, plan_.output(node_, position));
    forEachData([&](const AxisMap::Tensor& operand, AxisSpan axes) {
      tie(llvm::ArrayRef(operand.labels).drop_front(operand.broadcastRank),
          axes.drop_front(operand.broadcastRank));
    });
    for (Label label = 0; label < std::ssize(map_.roles); ++label) {
      if (map_.roles[label] == ops::Role::Regrouped) regroup(label);
      if (map_.roles[label] == ops::Role::Joined && !join(label)) return false;
    }
    forEachData([&](const AxisMap::Tensor& operand, AxisSpan axes) {
      for (const auto [label, axis] : llvm::zip(operand.labels, axes.take_front(operand.broadcastRank)))
        axes_[label] && map_.roles[label] != ops::Role::Reduced
            ? solver_.broadcast(node_, *axes_[label], axis)
            : tie(label, axis);
    });
    if (node_.is(Op::Gather))
      growWithPositions(plan_.input(node_, 0)[*axisOf(node_, map_.inputs[0]->labels.size())]);
    if (!hasTrait(node_.op(), Trait::SlidingWindow)) return relateSizes(plan_, node_, map_, axes_);
    for (const AxisMap::Window& window : map_.windows)
      slide(*axes_[window.operand], *axes_[window.result], window.stride);
    return true;
  }

private:
  void forEachData(FunctionRef<void(const AxisMap::Tensor&, AxisSpan)> visit) {
    for (const auto [position, operand] : llvm::enumerate(map_.inputs)) {
      // Exporters start a cache from an empty tensor, whose other sizes mean nothing.
      if (!operand ||
          (node_.is(Op::Concat) && plan_.shapes.facts(*node_.input(position)).elementCount() == 0))
        continue;
      visit(*operand, plan_.input(node_, position));
    }
  }

  void tie(llvm::ArrayRef<Label> labels, AxisSpan axes) {
    for (const auto [label, axis] : llvm::zip(labels, axes)) {
      if (map_.roles[label] == ops::Role::Fixed)
        solver_.fix(node_, axis);
      else if (!axes_[label])
        axes_[label] = axis;
      else if (map_.roles[label] != ops::Role::Regrouped)
        solver_.equal(node_, *axes_[label], axis);
    }
  }

  void regroup(Label label) {
    const auto run = [&](const Labels& labels, const Axes& axes) {
      return AxisSpan(axes).slice(llvm::find(labels, label) - labels.begin(), llvm::count(labels, label));
    };
    solver_.regroup(node_, run(map_.inputs[0]->labels, plan_.input(node_, 0)),
                    run(map_.result(), plan_.output(node_)));
  }

  bool join(Label whole) {
    Axes parts;
    int64_t size = 0;
    for (const AxisMap::Window& window : map_.windows) {
      const std::optional<Axis> part = axes_[window.result == whole ? window.operand : window.result];
      if (!part && window.operand == whole) return false;
      if (!part) continue;
      parts.push_back(*part);
      size += solver_.size(*part);
    }
    if (!axes_[whole]) axes_[whole] = solver_.add(size);
    solver_.sum(node_, *axes_[whole], parts);
    return true;
  }

  /// Without a stride, a spatial axis differs from the input's by a number.
  void slide(Axis from, Axis to, Dim stride) {
    if (stride != 1) return solver_.fix(node_, from);
    const int64_t margin = solver_.size(to) - solver_.size(from);
    const Axis difference = solver_.add(std::abs(margin));
    solver_.seed(difference, std::abs(margin));
    solver_.sum(node_, margin < 0 ? from : to, {margin < 0 ? to : from, difference});
  }

  /// A table that is computed or cut to size, with just an entry for each position, has to grow with them.
  void growWithPositions(Axis entries) {
    const Dim context = plan_.symbols.context();
    const Value* indices = node_.input(1);
    while (indices->producer() &&
           (hasTrait(indices->producer()->op(), Trait::Reshaping) || indices->producer()->is(Op::Cast)))
      indices = indices->producer()->input(0);
    if (indices->isGraphInput() && holdsPositions(*indices) && !node_.input(0)->constant() &&
        solver_.size(entries) == plan_.symbols.before(context) &&
        plan_.symbols.after(context) > solver_.size(entries))
      solver_.assign(node_, entries, shape::DimVector{context});
  }

  ResizePlan& plan_;
  AxisSolver& solver_;
  Node& node_;
  const AxisMap& map_;
  LabelAxes axes_;
};

/// Whether the node is valid as far as can be told, and each tensor that it touches has a rank.
bool isTransparent(ResizePlan& plan, const Node& node) {
  const auto hasRank = [&](const Value* value) {
    if (!value) return true;
    const Facts& facts = plan.shapes.facts(*value);
    return facts.hasRank || (facts.contained && facts.contained->hasRank);
  };
  return node.output() && llvm::all_of(node.inputs(), hasRank) && llvm::all_of(node.outputs(), hasRank) &&
         !plan.shapes.infer(node).isContradiction();
}

} // namespace

void relateAxes(ResizePlan& plan, Node& node) {
  if (node.is(Op::Constant) || hasTrait(node.op(), Trait::ShapeReader)) return;
  if (isTransparent(plan, node)) {
    if (relateCounts(plan, node)) return;
    const std::optional<AxisMap> map = ops::axisMapOf(node, plan.shapes);
    if (map && Relater(plan, node, *map).relate()) return;
  }
  const auto fixAxes = [&](const Value& value) {
    for (const Axis axis : plan.axes(value))
      plan.solver.fix(node, axis);
  };
  forEachOperand(node, fixAxes);
  for (const Value* output : node.outputs())
    if (output) fixAxes(*output);
}

} // namespace graft::llm::resize

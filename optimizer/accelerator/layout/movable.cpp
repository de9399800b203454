#include "optimizer/accelerator/layout/movable.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::llm {
namespace {

/// The axes that the operator is told to work along, in the inner layout.
std::optional<Ints> innerAxes(const AxisMap& map, const Relayout& relayout) {
  Ints axes;
  for (const int64_t axis : map.namedAxes) {
    const std::optional<int64_t> inner = relayout.innerAxis(axis);
    if (!inner) return std::nullopt;
    axes.push_back(*inner);
  }
  return axes;
}

/// Only newer opsets let a Pad name axes, so its twin gets a pad before and after each.
std::optional<Ints> innerPads(const Node& node, const AxisMap& map, const Relayout& relayout) {
  const std::optional<Ints> pads = intsOf(node, "pads");
  if (!pads) return std::nullopt;
  Ints result(2 * relayout.innerRank(), 0);
  for (const auto [i, axis] : llvm::enumerate(map.namedAxes)) {
    const int64_t front = (*pads)[i], back = (*pads)[i + map.namedAxes.size()];
    if (front == 0 && back == 0) continue;
    const std::optional<int64_t> inner = relayout.innerAxis(axis);
    if (!inner) return std::nullopt;
    result[*inner] = front;
    result[*inner + relayout.innerRank()] = back;
  }
  return result;
}

} // namespace

size_t movableOperands(const Node& node, const Relayout& relayout, Shapes& shapes) {
  const std::optional<AxisMap> map = ops::axisMapOf(node, shapes);
  if (!map || !map->takesAnyLayout ||
      !(node.is(Op::Pad) ? innerPads(node, *map, relayout) : innerAxes(*map, relayout)))
    return 0;
  const auto fits = [&](const Value* value, const std::optional<AxisMap::Tensor>& tensor) {
    return !tensor ||
           (relayout.innerShape(*shapes.shape(*value)) && (tensor->labels.size() == relayout.outerRank() ||
                                                           tensor->labels.size() == tensor->broadcastRank));
  };
  const auto data = node.inputs().first(llvm::count_if(map->inputs, std::identity()));
  const bool canMove = !llvm::is_contained(node.outputs(), nullptr) &&
                       map->result().size() == relayout.outerRank() &&
                       llvm::all_of_zip(node.outputs(), map->outputs, fits) &&
                       llvm::all_of_zip(node.inputs(), map->inputs, fits) &&
                       !llvm::all_of(data, [](const Value* input) { return input->constant(); });
  return canMove ? data.size() : 0;
}

Values moveInward(const Node& node, const Relayout& relayout, Values data, const Emitter& emit,
                  Shapes& shapes) {
  const AxisMap map = *ops::axisMapOf(node, shapes);
  if (node.is(Op::Pad))
    return emit.vary(node, {{"data", data[0]},
                            {"pads", *innerPads(node, map, relayout)},
                            {"axes", rewrite::Argument::Absent()}});
  const Ints axes = *innerAxes(map, relayout);
  if (map.axesParameter == "axes") return emit.vary(node, {{"data", data[0]}, {"axes", axes}});
  llvm::append_range(data, node.inputs().subspan(data.size()));
  return axes.empty() ? emit.copy(node, data) : emit.copy(node, data, {{map.axesParameter, axes.front()}});
}

} // namespace graft::llm

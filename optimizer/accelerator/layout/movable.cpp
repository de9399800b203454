#include "optimizer/accelerator/layout/movable.h"

#include "runtime/schema/traits.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::llm {
namespace {

bool broadcasts(const Node& node) { return hasTrait(node.op(), Trait::Broadcasting); }

/// The axes that a Concat, Split, Slice or reduction works along, in the inner layout.
std::optional<Ints> innerAxes(const Node& node, const Relayout& relayout) {
  std::optional<Ints> axes;
  if (!node.is(Op::Concat) && !node.is(Op::Split))
    axes = axesOf(node, "axes", relayout.outerRank());
  else if (const std::optional<int64_t> axis = axisOf(node, relayout.outerRank()))
    axes = Ints{*axis};
  if (!axes || axes->empty()) return std::nullopt;
  for (int64_t& axis : *axes) {
    const std::optional<int64_t> inner = relayout.innerAxis(axis);
    if (!inner) return std::nullopt;
    axis = *inner;
  }
  return axes;
}

std::optional<Ints> innerPads(const Node& node, const Relayout& relayout) {
  const auto rank = static_cast<int64_t>(relayout.outerRank());
  const std::optional<Ints> pads = padsOf(node, rank);
  if (!pads) return std::nullopt;
  Ints result(2 * relayout.innerRank(), 0);
  for (int64_t axis = 0; axis < rank; ++axis) {
    const int64_t front = (*pads)[axis], back = (*pads)[axis + rank];
    if (front == 0 && back == 0) continue;
    const std::optional<int64_t> inner = relayout.innerAxis(axis);
    if (!inner) return std::nullopt;
    result[*inner] = front;
    result[*inner + relayout.innerRank()] = back;
  }
  return result;
}

bool hasMovableParameters(const Node& node, const Relayout& relayout, Shapes& shapes) {
  if (hasTrait(node.op(), Trait::UnaryElementwise) || broadcasts(node)) return true;
  switch (node.op()) {
  case Op::DequantizeLinear:
  case Op::QuantizeLinear: return shapes.rank(*node.input(1)) == 0U;
  case Op::Pad: return innerPads(node, relayout).has_value();
  case Op::Concat:
  case Op::Slice:
  case Op::Split: return innerAxes(node, relayout).has_value();
  default: return hasTrait(node.op(), Trait::Reduction) && innerAxes(node, relayout);
  }
}

} // namespace

std::span<Value* const> dataOperands(const Node& node) {
  return broadcasts(node) || node.is(Op::Concat) ? node.inputs() : node.inputs().first(1);
}

bool canMoveInward(const Node& node, const Relayout& relayout, Shapes& shapes) {
  if (node.hasReferenceAttribute() || !hasMovableParameters(node, relayout, shapes)) return false;
  const auto fits = [&](const Value* value, bool needsFullRank) {
    const std::optional<Dims> shape = value ? shapes.shape(*value) : std::nullopt;
    return shape && relayout.innerShape(*shape) && (!needsFullRank || shape->size() == relayout.outerRank());
  };
  return llvm::all_of(node.outputs(), [&](const Value* output) { return fits(output, true); }) &&
         llvm::all_of(dataOperands(node),
                      [&](const Value* input) { return fits(input, !broadcasts(node)); }) &&
         !llvm::all_of(dataOperands(node), [](const Value* input) { return input->constant(); });
}

Values moveInward(const Node& node, const Relayout& relayout, Values data, const Emitter& emit) {
  if (node.is(Op::Pad))
    return emit.vary(
        node,
        {{"data", data[0]}, {"pads", *innerPads(node, relayout)}, {"axes", rewrite::Argument::Absent()}});
  if (node.is(Op::Slice) || hasTrait(node.op(), Trait::Reduction))
    return emit.vary(node, {{"data", data[0]}, {"axes", *innerAxes(node, relayout)}});
  llvm::append_range(data, node.inputs().subspan(data.size()));
  if (node.is(Op::Concat) || node.is(Op::Split))
    return emit.copy(node, data, {{"axis", innerAxes(node, relayout)->front()}});
  return emit.copy(node, data);
}

} // namespace graft::llm

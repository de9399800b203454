// What lies between two convolutions of a channels-last export is moved to their layout:
//
//   Conv, Transpose, Add, Relu, Pad, Transpose, Conv   becomes   Conv, Add, Relu, Pad, Conv
#include "optimizer/move_transposes.h"

#include "graft/pipeline.h"
#include "graft/shapes.h"
#include "graft/traversal.h"
#include "optimizer/accelerator/layout/region.h"
#include "runtime/ops/axis_map.h"

#include <algorithm>

namespace graft::standard {
namespace {

constexpr std::string_view passName = "move-transposes";

/// Whether the node moves the channels from behind the batch to the end, or back. Other Transposes, such as
/// those of attention's heads, stay where fusions look for them.
bool movesChannels(const Node* node) {
  const auto order = node && node->is(Op::Transpose) ? node->intsAttribute("perm") : std::nullopt;
  if (!order || order->size() < 3 || order->front() != 0) return false;
  return ((*order)[1] == std::ssize(*order) - 1 && std::ranges::is_sorted(order->subspan(2))) ||
         (order->back() == 1 && std::ranges::is_sorted(order->first(order->size() - 1)));
}

/// A convolution of one axis is exported with two, and a Squeeze after its Transpose.
bool isSeed(const Node& node) {
  return movesChannels(&node) ||
         (node.is(Op::Squeeze) && node.input(0) && movesChannels(node.input(0)->producer()));
}

/// Runtimes fuse a normalization of the last axis, and of no other. Its mean is subtracted, or gets an
/// epsilon.
bool mayMove(const Node& node) {
  if (!node.is(Op::ReduceMean) || !node.output()) return true;
  const std::optional<ops::AxisMap> map = ops::axisMapOf(node, Shapes::of(node.graph().model()));
  if (!map || map->namedAxes.size() != 1 || map->namedAxes[0] + 1 != std::ssize(map->result())) return true;
  for (const Use& use : node.output()->uses())
    if (use.user() && (use.user()->is(Op::Sub) || use.user()->is(Op::Add))) return false;
  return true;
}

Result<size_t> moveTransposes(Model& model, PassContext& context) {
  const llm::RegionPolicy policy{
      .author = passName, .isSeed = isSeed, .mayMove = mayMove, .mayRearrangeMore = false};
  size_t moved = 0;
  for (Graph* graph : allGraphs(model))
    if (graph->mayHold(Op::Transpose)) moved += llm::moveRegions(*graph, context, policy);
  return moved;
}

} // namespace

PassPtr createMoveTransposesPass() {
  return makePass({.name = std::string(passName),
                   .summary = "Moves the Transposes of a channels-last export until they cancel."},
                  moveTransposes);
}

} // namespace graft::standard

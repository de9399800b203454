#include "optimizer/iteration.h"

#include "graft/schema.h"
#include "runtime/support/axis.h"

namespace graft {
namespace {

int64_t listedAxis(const Node& node, std::string_view attribute, size_t index, int64_t rank) {
  const std::span<const int64_t> axes = node.intsAttribute(attribute).value_or(std::span<const int64_t>());
  return index < axes.size() ? fromFront(axes[index], rank).value_or(0) : 0;
}

} // namespace

std::optional<Iteration> Iteration::of(const Node& node) {
  constexpr int scanWithoutBatchSince = 9;
  const bool isLoop = node.is(Op::Loop);
  if (!isLoop && !(node.is(Op::Scan) && node.schema()->sinceVersion >= scanWithoutBatchSince))
    return std::nullopt;
  if (node.subgraphs().size() != 1) return std::nullopt;
  Graph& body = *node.subgraphs().front();
  const size_t firstState = isLoop ? 2 : 0, firstResult = isLoop ? 1 : 0;
  const size_t stateCount =
      body.inputs().size() - firstState - node.intAttribute("num_scan_inputs").value_or(0);
  if (body.inputs().size() != std::max(node.inputs().size(), firstState) ||
      stateCount > body.inputs().size() ||
      firstResult + std::max(stateCount, node.outputs().size()) > body.outputs().size())
    return std::nullopt;
  return Iteration{node, body, firstState, firstResult, stateCount};
}

int64_t Iteration::inputAxis(size_t position, int64_t rank) const {
  return listedAxis(node, "scan_input_axes", position - firstState - stateCount, rank);
}

int64_t Iteration::outputAxis(size_t position, int64_t rank) const {
  return listedAxis(node, "scan_output_axes", position - stateCount, rank);
}

} // namespace graft

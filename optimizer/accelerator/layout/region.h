#pragma once

#include "graft/model.h"
#include "graft/pass_context.h"

namespace graft::llm {

/// Which regions a pass wants moved. By default, all.
struct RegionPolicy {
  /// The pass, for the target.
  std::string_view author;
  /// Whether a region may grow from this Transpose or Reshape.
  bool (*isSeed)(const Node&) = [](const Node&) { return true; };
  /// Whether a node that could work in another layout may do so.
  bool (*mayMove)(const Node&) = [](const Node&) { return true; };
  /// Whether the nodes that are left at the border may rearrange more elements than those before did.
  bool mayRearrangeMore = true;
};

/// Goes once through the graph's Transposes and Reshapes. From each it grows a region of nodes that could
/// work in the layout before it, and moves the region there if fewer such nodes are then left at its border.
/// Returns the number of regions moved.
size_t moveRegions(Graph& graph, PassContext& context, const RegionPolicy& policy);

} // namespace graft::llm

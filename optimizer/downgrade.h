// Lowers the default domain's opset, in the main graph, in subgraphs and in functions.
//
// Each node becomes one node. One that has no such form counts as illegal for a target at that opset, so the
// search for lowerings has replaced it by then; rules/lowering/opsets.rules holds the rules for that.
#pragma once

#include "graft/ir.h"
#include "graft/pass.h"

namespace graft::standard {

/// Why `node`, which may be a draft, has no form at the older `opset`, or "" if it has one.
std::string obstacleAtOpset(const Node& node, int64_t opset);

/// Whether that form differs from the node where some size is 0.
bool needsNonzeroSizesAt(const Node& node, int64_t opset);

/// Converts the nodes, and lowers the opset and the IR version. At an obstacle the opset stays, and the error
/// names the node. Notes say what the older forms assume.
PassPtr downgradeOpsetPass(int64_t opset);

} // namespace graft::standard

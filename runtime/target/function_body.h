#pragma once

#include "graft/shapes.h"
#include "runtime/rewrite/transaction.h"

namespace graft::target {

/// Builds, as drafts, the function body that ONNX's schema gives for `node`. Nothing if there is none, or if
/// the graph's opset cannot say it.
std::optional<std::vector<rewrite::Replacement>>
buildFunctionBody(const Node& node, rewrite::Transaction& transaction, Shapes& shapes);

} // namespace graft::target

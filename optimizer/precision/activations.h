// How large a model's tensors are on real inputs.
#pragma once

#include "graft/verify.h"
#include "runtime/ir/side_table.h"

namespace graft::precision {

/// The largest finite magnitude of each value that was computed in some run.
using Peaks = ValueTable<std::optional<double>>;

/// Runs the model in ONNX Runtime, and measures `values`, which may lie in subgraphs and functions. Inputs
/// are first converted to the types that the model declares.
Result<Peaks> measureActivations(const Model& model, std::span<Value* const> values, std::vector<Feed> feeds);

} // namespace graft::precision

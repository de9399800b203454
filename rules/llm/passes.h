// The passes that prepare models for accelerators, and the steps that they have in common.
#pragma once

#include "graft/pass_registry.h"

namespace graft::llm {

/// Registers them all, none for a stage.
Status registerAcceleratorPasses(PassRegistry& registry);

/// Brings a model to the form that these passes start from, and leave: functions inlined, constants folded,
/// shape arithmetic simplified, and neither duplicate nor dead nodes. No rule runs, so the exporter's
/// operators stay. Returns the number of changes.
Result<size_t> canonicalize(Model& model, PassContext& context);

} // namespace graft::llm

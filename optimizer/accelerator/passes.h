// The steps that the passes for accelerators have in common.
#pragma once

#include "graft/pass_registry.h"

namespace graft::llm {

/// Brings a model to the form that these passes start from, and leave: functions inlined, constants folded,
/// shape arithmetic simplified, and neither duplicate nor dead nodes. No rule runs, so the exporter's
/// operators stay. Returns the number of changes.
Result<size_t> canonicalize(Model& model, PassContext& context);
PassPtr createCanonicalizePass();

/// Warns of each thing that a pass has left as it was. If it has converted none, fails with `verdict`
/// instead, and with those as the notes or, where there are none, `ifNoneFound` as the reason.
Status reportLeft(size_t converted, std::vector<Diagnostic> left, std::string_view verdict,
                  std::string_view ifNoneFound, const PassContext& context);

} // namespace graft::llm

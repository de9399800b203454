// The syntax of a list of passes:
//
//   list = item {"," item}
//   item = name ["{" options "}"]  |  "repeat" ["{" options "}"] "(" list ")"
#pragma once

#include "graft/pass_registry.h"

namespace graft::pipeline_syntax {

/// Whether a list could name a pass so.
bool isPassName(std::string_view name);

Result<std::vector<PassPtr>> parse(std::string_view text, const PassRegistry& registry);

} // namespace graft::pipeline_syntax

// compareModels(), with a search for the step at fault.
#pragma once

#include "graft/verify.h"

namespace graft::verification {

/// Is given a test of whether a model differs from the first, and returns a note. It runs in another process,
/// so nothing else that it does lasts.
using Blame = FunctionRef<std::optional<Diagnostic>(FunctionRef<bool(const Model&)> isWrong)>;

struct Finding {
  Comparison comparison;
  /// The place and the message of what `blame` found, if the models differ.
  std::string place, culprit;
};

Finding compareAndBlame(const Model& first, const Model& second, const CompareOptions& options, Blame blame);

} // namespace graft::verification

// A failing case, made small and written down.
#pragma once

#include "compiler/check/judge/trial.h"

namespace graft::check {

struct Failure {
  Case failed;
  Trial trial;
};

/// Simplifies the choices, wherever that makes the instance smaller and `retry` still fails.
Failure shrink(const Subject& subject, Failure failure, FunctionRef<Trial(Case&)> retry);

/// The instance in ONNX's text syntax, with the trial's feed as the defaults of its inputs, and in comments
/// both results and the rewritten graph.
std::string counterexampleText(const Failure& failure);

} // namespace graft::check

#pragma once

#include "compiler/interpret/machine.h"

namespace graft::interpret {

struct Reason {
  /// The part of the rule that failed.
  syntax::Span span;
  /// What was found there: "transB is 1, but the pattern leaves it at its default 0".
  std::string text;
};

/// Why `step` has just failed. The machine's match is a match::Attempt.
Reason reasonFor(Machine& machine, const plan::Step& step);

} // namespace graft::interpret

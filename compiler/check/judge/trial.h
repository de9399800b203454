// Runs an instance before and after its rewrite, and judges by the rule's precision.
#pragma once

#include "compiler/check/generate/search.h"
#include "graft/verify.h"

namespace graft::check {

struct Trial {
  enum class Outcome : uint8_t { Agreed, NotRun, Differed };

  Outcome outcome = Outcome::NotRun;
  /// Why it was not run, or what differed.
  std::string reason;
  /// Of a difference. There are no results after a rewrite that is ill-formed or fails.
  Feed feed;
  std::vector<Datum> before, after;
  /// If not empty, the difference is one that only a strict check holds against the rule, and this says when
  /// it arises.
  std::string_view caveat;
};

/// Gives both models the functions of the declared operators that they call.
Trial runTrial(const Subject& subject, Case& tried);

} // namespace graft::check

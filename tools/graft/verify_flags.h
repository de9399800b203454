// `--verify` and its companions, for every command that writes a model.
#pragma once

#include "graft/verify.h"
#include "runtime/verify/bisect.h"
#include "tools/graft/command.h"

namespace graft::cli {

struct VerifyFlags {
  bool verify = false;
  std::string inputs;
  Tolerance tolerance;
  std::optional<uint64_t> seed;

  /// `--inputs` alone asks for it too.
  bool requested() const { return verify || !inputs.empty(); }
};

/// Adds `--inputs`, `--rtol`, `--atol` and `--seed`.
void addComparisonFlags(Command& command, VerifyFlags& flags);
/// Adds those and `--verify`.
void addVerifyFlags(Command& command, VerifyFlags& flags);

using verification::Redo;

/// Compares `result` with `original` and prints the largest error of each output. If they differ, the failure
/// names the first pass or rewrite at fault, found with `redo` (which may be empty) under variations of
/// `settings`. Models that cannot be run are a failure too. The caller writes no model after a failure.
/// Models that have encodings are compared with their tensors rounded as those say, and as the passes
/// between them have recorded (see alignment.h).
Status verifyResult(const VerifyFlags& flags, const Model& original, const Model& result,
                    const Settings& settings = {}, Redo redo = {});

} // namespace graft::cli

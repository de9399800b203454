// `--verify` and its companions, for every command that writes a model.
#pragma once

#include "optimizer/driver/driver.h"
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

/// Driver::compare(), which prints the largest error of each output. Results that differ and models that
/// cannot be run are a failure.
Status verifyResult(const VerifyFlags& flags, const driver::Driver& driver, const Model& original,
                    const Model& result, verification::Redo redo = {});

} // namespace graft::cli

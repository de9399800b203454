// `--verify` and its companions, for every command that writes a model.
#pragma once

#include "optimizer/driver/driver.h"
#include "tools/graft/command.h"

namespace graft::cli {

struct VerifyFlags {
  bool verify = false, time = false;
  std::string inputs;
  Tolerance tolerance;
  std::optional<uint64_t> seed;
  verification::TimingOptions timing{.firstName = "before", .secondName = "after"};

  /// `--inputs` or `--time` alone asks for it too.
  bool requested() const { return verify || time || !inputs.empty(); }
};

/// Adds `--inputs`, `--rtol`, `--atol`, `--seed` and `--time`.
void addComparisonFlags(Command& command, VerifyFlags& flags);
/// Adds those and `--verify`.
void addVerifyFlags(Command& command, VerifyFlags& flags);

/// Driver::compare(), which prints the largest error of each output, and then Driver::time() if that is asked
/// for. Results that differ and models that cannot be run are a failure.
Status verifyResult(const VerifyFlags& flags, const driver::Driver& driver, const Model& original,
                    const Model& result, verification::Redo redo = {});

} // namespace graft::cli

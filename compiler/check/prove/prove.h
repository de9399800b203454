// Proves with Z3 that wherever a rule's pattern matches, its guards hold and the original runs, the
// replacement runs and gives the same type, shape and elements.
#pragma once

#include "compiler/check/generate/instance.h"
#include "compiler/check/report.h"

#include <map>

namespace graft::check::prove {

/// Success if Z3 is there; otherwise where it was looked for and how to supply it.
Status availability();

/// For each function `(x: value, to: [dim]) -> value` that is proved to give `x` the shape `to`, the rank up
/// to which it is. Such a function has many cases, which a rule that calls it need not go through again.
using Reshapers = std::map<std::string, int64_t>;
/// The key of a function among them; empty if it has another signature.
std::string reshaperKey(const sema::Function& function);

struct Options {
  /// For each rule, in Z3's units.
  uint64_t effort;
  const match::ParamValues& params;
  const Reshapers& reshapers;
};

/// A graph on which a rule may be wrong. Only a run can tell, since the solver knows less than is true.
struct Witness {
  /// Its inputs have the solver's numbers. It has no model if it is too large to run.
  Instance instance;
  /// "float[100001], int64[1]".
  std::string sizes;
  const sema::Rule* row = nullptr;
};

struct Outcome {
  Proof proof;
  std::vector<Witness> witnesses;
};

Outcome proveRule(std::span<const sema::Rule> rows, const Options& options);
/// The rank for Reshapers, or 0.
int64_t proveReshaper(const sema::Function& function, const Options& options);

} // namespace graft::check::prove

// Tests rules against ONNX Runtime, on instances that are generated from their own patterns and guards.
#pragma once

#include "compiler/check/report.h"
#include "compiler/interpret/load.h"
#include "runtime/match/params.h"

namespace graft::check {

inline constexpr uint64_t defaultEffort = 40'000'000;

struct Options {
  uint64_t seed = 0;
  /// The instances to run for each rule; the rows of a rule with `for` share them. By default there are 400,
  /// and up to 3000 if the rules are few.
  std::optional<uint64_t> trials;
  /// If not empty, only these rules or sets: "name", "set.name" or "set".
  std::vector<std::string> only;
  /// Makes it a failure, and not a note, if arithmetic differs only where a constant is infinite, or if ONNX
  /// Runtime can run an instance but lacks what its replacement needs.
  bool strict = false;
  /// Gives each rule that passes to Z3, with this much `effort` in Z3's own units.
  bool prove = false;
  uint64_t effort = defaultEffort;
  /// Functions that say whether a rewrite is worth making. Guards that call one are not mutated.
  std::vector<std::string> policies;
  /// How many rules are checked at once; 0 is one for each core.
  unsigned jobs = 0;
  /// As the rules were loaded.
  interpret::LoadOptions load;
  match::ParamValues params = {};
  /// Is shown each set before it runs, so that a standard one can be held to the default target.
  void (*prepare)(const RuleSet&) = nullptr;
};

/// Gives `onReport` a report for each rule, in source order. Fails if ONNX Runtime is missing, or Z3 for a
/// proof, or if a name in `only` is not there.
Status checkRules(const interpret::LoadedRules& rules, const Options& options,
                  FunctionRef<void(const Report&)> onReport);

/// A rule with one condition dropped or one constant changed.
struct MutantReport {
  /// Of the mutant; its place is that of the change. It is caught if it has failed, and untested if it is not
  /// a valid rule, or does nothing that the rule does not.
  Report report;
  /// "without 'rank(x) == 2'", "with 3 for 2".
  std::string change;
};

/// Checks the mutants of each rule. One that passes shows a condition that is not there for correctness, or a
/// blind spot of the check.
Status checkMutants(const interpret::LoadedRules& rules, const Options& options,
                    FunctionRef<void(const MutantReport&)> onReport);

} // namespace graft::check

// Checks one row of one rule.
#pragma once

#include "compiler/check/generate/instance.h"
#include "compiler/check/report.h"
#include "compiler/interpret/load.h"
#include "runtime/match/params.h"
#include "runtime/ort/sandbox.h"

namespace graft::check {

struct Examination {
  std::shared_ptr<const sema::Program> program;
  const sema::RuleSet* set = nullptr;
  const sema::Rule* row = nullptr;
  /// The set that the rule runs in, which must come to an end on its instances. May be null.
  RuleSetPtr company;
  /// For a mutant, the rule that it comes from. Only instances on which the two act differently are tried.
  RuleSetPtr original;
  const match::ParamValues* params = nullptr;
  const Natives* natives = nullptr;
  void (*prepare)(const RuleSet&) = nullptr;
  uint64_t seed = 0;
  /// The number of instances to run.
  uint64_t trials = 0;
  /// If not null, this is tried in the place of generated instances.
  const Instance* given = nullptr;
  bool isStrict = false, wantsCounterexample = true;
};

/// With the rule's names, and nothing found.
Report blankReport(const sema::RuleSet& set, const sema::Rule& row);

Report examine(const Examination& examination, ort::Sandbox& sandbox);

} // namespace graft::check

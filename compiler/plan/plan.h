// How a set's rules are matched: one decision tree, and a list of steps for each rule. Generated C++ and the
// interpreter both follow it.
#pragma once

#include "compiler/plan/expressions.h"
#include "compiler/plan/step.h"
#include "compiler/plan/tree.h"
#include "graft/result.h"

namespace graft::plan {

struct RegisterInfo {
  /// For generated code: an identifier, but not unique.
  std::string name;
  /// For explanations: "transB", "the shape of A".
  std::string role;
};

struct RulePlan {
  const sema::Rule* rule;
  std::vector<RegisterInfo> registers;
  /// Holds the first result of the node at which the rule is tried.
  Register root = 0;
  Steps steps;
  ResultTargets targets = ResultTargets();
  /// The rule's `assume` clauses, a line each.
  std::string assumptions;
};

struct SetPlan {
  std::string name;
  /// The first line of its comment.
  std::string summary;
  sema::Stage stage = sema::Stage::AfterShapes;
  bool once = false;
  bool avoidsSteps = false;
  /// In source order, file by file.
  std::vector<RulePlan> rules;
  Question tree;
  /// All that the set's files declare or import.
  std::vector<const sema::DeclaredOperator*> operators;
  std::vector<const sema::Param*> params;
  bool isLowering = false;
  /// If the rules are the lines of a target. There is then no tree.
  const sema::Target* target = nullptr;
};

struct Plan {
  /// They own what the steps point to.
  std::vector<std::shared_ptr<const sema::Program>> programs;
  /// In order of first mention. Sets of one name, from any of the programs, are one. Targets come last.
  std::vector<SetPlan> sets;
  /// If there are any, the rest is of no use.
  std::vector<Diagnostic> errors;
};

Plan makePlan(std::vector<std::shared_ptr<const sema::Program>> programs);
/// A plan with one set, which holds only this rule of `program`.
Plan makePlan(std::shared_ptr<const sema::Program> program, const sema::Rule& rule);

RulePlan lower(const sema::Rule& rule);

/// The whole plan as text. It holds no places and no comments, so the layout of the source does not show.
std::string dump(const Plan& plan);

std::string_view firstLineOf(std::string_view text);

} // namespace graft::plan

#pragma once

#include "compiler/interpret/evaluator.h"
#include "compiler/plan/plan.h"

namespace graft::interpret {

/// A plan, ready to run.
struct LinkedPlan {
  plan::Plan plan;
  Linkage linkage;
};

/// What generated code writes as constants, made from a plan at run time.
class InterpretedTable : public match::RuleTable {
public:
  InterpretedTable(std::shared_ptr<const LinkedPlan> linked, const plan::SetPlan& set);
  InterpretedTable(const InterpretedTable&) = delete;

  /// Null for a compiled one.
  static const InterpretedTable* from(const match::RuleTable& table);

  const Linkage& linkage() const { return linked_->linkage; }
  /// `rule` is one of `rules`.
  const plan::RulePlan& planOf(const match::Rule& rule) const { return set_.rules[&rule - rules_.data()]; }

private:
  static void walkTree(match::Match& match, const match::RuleTable& self, const Node& root);
  static bool applyRule(match::Match& match, Datum root);
  static std::optional<Diagnostic> explainLine(match::Match& match, Datum root);
  void addTarget(const sema::Target& source);

  std::shared_ptr<const LinkedPlan> linked_;
  const plan::SetPlan& set_;
  std::vector<match::Rule> rules_;
  std::vector<const match::DeclaredOperator*> operators_;
  std::vector<match::Param> params_;
  match::TargetTable target_;
  std::vector<match::TargetLine> lines_;
  std::vector<std::vector<match::TargetLine::Name>> lineOperators_;
};

} // namespace graft::interpret

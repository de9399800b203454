#include "compiler/plan/plan.h"

#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>

namespace graft::plan {
namespace {

Diagnostic diagnosticAt(Severity severity, const syntax::Span& span, std::string message) {
  return {severity, span.file ? span.place() : "", std::move(message), span.file ? span.excerpt() : ""};
}

/// Gathers a set from its parts in several files.
class SetPlanner {
public:
  SetPlanner(const sema::RuleSet& first, std::vector<Diagnostic>& errors)
      : first_(&first), errors_(&errors), set_{first.name, "", first.stage, first.once, first.avoidsSteps} {
    set_.isLowering = first.isLowering;
  }

  const std::string& name() const { return set_.name; }

  void addPart(const sema::RuleSet& part, const sema::Program& program) {
    if (part.stage != set_.stage || part.once != set_.once || part.avoidsSteps != set_.avoidsSteps ||
        part.isLowering != set_.isLowering)
      report(part.span, concat("ruleset ", quote(part.name), " has other options here than where it starts"),
             first_->span);
    if (set_.summary.empty()) set_.summary = firstLineOf(part.doc);
    for (const sema::DeclaredOperator* declared : program.operators)
      if (std::ranges::find(set_.operators, declared) == set_.operators.end())
        set_.operators.push_back(declared);
    for (const sema::Param* param : program.params)
      if (std::ranges::find(set_.params, param) == set_.params.end()) set_.params.push_back(param);
  }

  void addRule(const sema::Rule& rule) {
    const auto [earlier, isNew] = names_.try_emplace(rule.name, rule.span);
    const bool isNextRow = rule.span == lastSpan_;
    lastSpan_ = rule.span;
    if (!isNew && !isNextRow)
      return report(rule.span,
                    concat("ruleset ", quote(set_.name), " has a rule ", quote(rule.name), " already"),
                    earlier->second);
    set_.rules.push_back(lower(rule));
    set_.rules.back().assumptions = join(rule.assumptions, "\n", [](const sema::Expr* assumption) {
      llvm::SmallVector<llvm::StringRef> words;
      llvm::SplitString(assumption->span.text(), words);
      return llvm::join(words, " ");
    });
  }

  SetPlan finish() && {
    std::vector<const sema::Rule*> rules(set_.rules.size());
    std::ranges::transform(set_.rules, rules.begin(), &RulePlan::rule);
    set_.tree = buildTree(rules);
    return std::move(set_);
  }

private:
  void report(const syntax::Span& span, std::string message, const syntax::Span& earlier) {
    Diagnostic& error = errors_->emplace_back(diagnosticAt(Severity::Error, span, std::move(message)));
    if (earlier.file) error.notes.push_back(diagnosticAt(Severity::Note, earlier, "the first one is here"));
  }

  const sema::RuleSet* first_;
  std::vector<Diagnostic>* errors_;
  SetPlan set_;
  llvm::StringMap<syntax::Span> names_;
  syntax::Span lastSpan_;
};

SetPlan planTarget(const sema::Target& target, const sema::Program& program) {
  SetPlan plan{.name = target.set.name,
               .summary = std::string(firstLineOf(target.set.doc)),
               .tree = buildTree({}),
               .params = program.params,
               .target = &target};
  for (const sema::Rule& line : target.set.rules)
    plan.rules.push_back(lower(line));
  return plan;
}

} // namespace

std::string_view firstLineOf(std::string_view text) { return text.substr(0, text.find('\n')); }

Plan makePlan(std::vector<std::shared_ptr<const sema::Program>> programs) {
  Plan plan{std::move(programs)};
  std::vector<SetPlanner> planners;
  for (const auto& program : plan.programs) {
    for (const sema::RuleSet& part : program->sets) {
      auto planner = std::ranges::find(planners, part.name, &SetPlanner::name);
      if (planner == planners.end()) planner = planners.emplace(planner, part, plan.errors);
      planner->addPart(part, *program);
      for (const sema::Rule& rule : part.rules)
        planner->addRule(rule);
    }
  }
  for (SetPlanner& planner : planners)
    plan.sets.push_back(std::move(planner).finish());
  for (const auto& program : plan.programs) {
    for (const sema::Target& target : program->targets) {
      const auto isNamesake = [&](const SetPlan& set) { return set.target && set.name == target.set.name; };
      if (std::ranges::any_of(plan.sets, isNamesake))
        plan.errors.push_back(diagnosticAt(Severity::Error, target.set.span,
                                           concat("target ", quote(target.set.name), " is already defined")));
      plan.sets.push_back(planTarget(target, *program));
    }
  }
  return plan;
}

Plan makePlan(std::shared_ptr<const sema::Program> program, const sema::Rule& rule) {
  Plan plan{{std::move(program)}};
  for (const sema::RuleSet& part : plan.programs.front()->sets) {
    if (std::ranges::none_of(part.rules, [&](const sema::Rule& other) { return &other == &rule; })) continue;
    SetPlanner planner(part, plan.errors);
    planner.addPart(part, *plan.programs.front());
    planner.addRule(rule);
    plan.sets.push_back(std::move(planner).finish());
  }
  return plan;
}

} // namespace graft::plan

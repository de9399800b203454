// Runs a rule's steps.
#pragma once

#include "compiler/interpret/evaluator.h"
#include "compiler/plan/plan.h"

namespace graft::interpret {

class Machine {
public:
  /// Hears of each step that fails, and how many had passed on the way to it.
  using Observer = FunctionRef<void(Machine&, const plan::Step&, unsigned progress)>;

  Machine(match::Match& match, const Linkage& linkage, const plan::RulePlan& plan, Observer onFailure = {})
      : match_(match),
        plan_(plan),
        onFailure_(onFailure),
        registers_(match, linkage, plan.rule->variables, plan.registers.size(), &plan.targets) {}

  /// Whether the rule committed a rewrite at the producer of `root`.
  bool apply(Datum root);

  Datum read(const plan::Operand& operand);
  Evaluator& registers() { return registers_; }
  const plan::RulePlan& plan() const { return plan_; }

private:
  /// What to do when all of some steps have passed. True ends the search.
  using Finish = FunctionRef<bool()>;
  using Steps = std::span<const plan::Step>;

  bool run(Steps steps, Finish finish);
  bool passes(const plan::Step& step);
  bool fill(const plan::Step& step, Datum datum);
  bool passesOptional(const plan::Step& step, Datum subject);
  bool passesReplace(const sema::Replacement& replacement);
  bool choose(const plan::Step& step, Steps rest, Finish finish);
  template <class Choice>
  bool tryEach(Choice&& choice, const plan::Step& step, Steps rest, Finish finish);
  template <class Recorder>
  void record(Recorder& recorder, Steps body, unsigned& farthest);

  match::Match& match_;
  const plan::RulePlan& plan_;
  Observer onFailure_;
  Evaluator registers_;
  unsigned progress_ = 0;
};

} // namespace graft::interpret

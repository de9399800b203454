#include "compiler/interpret/table.h"

#include "compiler/interpret/machine.h"
#include "compiler/interpret/reasons.h"
#include "runtime/match/attempt.h"

#include <algorithm>

namespace graft::interpret {
namespace {

using plan::Question;

class TreeWalk {
public:
  explicit TreeWalk(match::Match& match) : match_(match) {}

  /// Follows the answer to a question about a producer.
  void reach(const Question& question, const Node& node) {
    const auto found = std::ranges::lower_bound(question.operators, node.op());
    if (found == question.operators.end() || *found != node.op()) return;
    match_.read(node);
    nodes_.push_back(&node);
    enter(question.outcomes[found - question.operators.begin()]);
    nodes_.pop_back();
  }

private:
  void enter(const plan::Tree& tree) {
    for (const unsigned rule : tree.rules)
      match_.select(rule);
    for (const Question& question : tree.questions) {
      const Node& node = *nodes_[question.node];
      if (question.input != Question::anyInput)
        ask(question, node, question.input);
      else
        for (size_t input = 0; input < node.inputs().size(); ++input)
          ask(question, node, input);
    }
  }

  void ask(const Question& question, const Node& node, size_t input) {
    switch (question.kind) {
    case Question::Kind::Producer:
      if (const Node* producer = match::Match::producerOf(node, input)) reach(question, *producer);
      return;
    case Question::Kind::Constant:
      if (match::Match::isConstant(node, input)) enter(question.outcomes.front());
      return;
    case Question::Kind::Literal:
      for (auto [index, end] = match_.literalsNear(node, input, question.literals); index < end; ++index)
        enter(question.outcomes[index]);
      return;
    }
  }

  match::Match& match_;
  llvm::SmallVector<const Node*, 8> nodes_;
};

} // namespace

InterpretedTable::InterpretedTable(std::shared_ptr<const LinkedPlan> linked, const plan::SetPlan& set)
    : RuleTable{set.name, set.summary,       static_cast<Stage>(set.stage), set.once, set.avoidsSteps, {},
                walkTree, set.tree.operators},
      linked_(std::move(linked)),
      set_(set) {
  for (const plan::RulePlan& plan : set.rules) {
    const sema::Rule& rule = *plan.rule;
    const RuleInfo info{set.name,
                        rule.name,
                        plan::firstLineOf(rule.doc),
                        rule.span.file->path(),
                        rule.span.file->locate(rule.span.begin).line,
                        rule.priority,
                        static_cast<Precision>(rule.precision),
                        rule.tolerance,
                        plan.assumptions};
    rules_.push_back(
        {info, rule.size, rule.opsets.bits, rule.namesOpsets, applyRule, plan::startsAtValue(rule)});
  }
  for (const sema::DeclaredOperator* declared : set.operators)
    operators_.push_back(&linkage().declarationOf(*declared));
  for (const sema::Param* param : set.params)
    params_.push_back({param->name, param->typeName, param->initial, plan::firstLineOf(param->doc)});
  params = params_;
  rules = rules_;
  operators = operators_;
  isLowering = set.isLowering;
  if (set.target) addTarget(*set.target);
}

void InterpretedTable::addTarget(const sema::Target& source) {
  for (const sema::Target::Line& line : source.lines) {
    std::vector<match::TargetLine::Name>& names = lineOperators_.emplace_back();
    for (const OpSchema* schema : line.operators)
      names.push_back({schema->domain, schema->name});
    lines_.push_back({static_cast<match::TargetLine::Kind>(line.kind), names, line.isUnconditional,
                      source.set.rules[lines_.size()].span.text()});
  }
  target_ = {source.base, source.opsets.bits, lines_, explainLine, source.preferredOpset};
  target = &target_;
}

const InterpretedTable* InterpretedTable::from(const match::RuleTable& table) {
  return table.select == walkTree ? static_cast<const InterpretedTable*>(&table) : nullptr;
}

void InterpretedTable::walkTree(match::Match& match, const match::RuleTable& self, const Node& root) {
  TreeWalk(match).reach(from(self)->set_.tree, root);
}

bool InterpretedTable::applyRule(match::Match& match, Datum root) {
  const match::Attempt& attempt = match::Attempt::of(match);
  const InterpretedTable& table = *from(*attempt.table());
  return Machine(match, table.linkage(), table.planOf(*attempt.rule())).apply(root);
}

std::optional<Diagnostic> InterpretedTable::explainLine(match::Match& match, Datum root) {
  const match::Attempt& attempt = match::Attempt::of(match);
  const InterpretedTable& table = *from(*attempt.table());
  std::optional<Diagnostic> note;
  unsigned farthest = 0;
  const auto observe = [&](Machine& machine, const plan::Step& step, unsigned progress) {
    if (note && progress <= farthest) return;
    Reason reason = reasonFor(machine, step);
    if (reason.text.empty()) return;
    note = Diagnostic{Severity::Note, reason.span.place(), std::move(reason.text), reason.span.excerpt()};
    farthest = progress;
  };
  Machine(match, table.linkage(), table.planOf(*attempt.rule()), observe).apply(root);
  return note;
}

} // namespace graft::interpret

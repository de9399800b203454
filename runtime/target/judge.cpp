#include "runtime/target/judge.h"

#include "runtime/ir/opaque.h"
#include "runtime/match/run.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::target {
namespace {

using match::TargetLine;

/// Of a line that Target::linesAt() gives for the node.
bool names(Line line, const Node& node) {
  const OperatorName& name = node.operatorName();
  return name.op != Op::Unknown || std::ranges::any_of(line->operators, [&](const TargetLine::Name& each) {
           return each.domain == name.domain && each.type == name.type;
         });
}

} // namespace

Judge::Judge(const Target& target, Model& model, PassContext& context)
    : target_(target), transaction_(model, context), attempt_(model) {
  attempt_.ignoresOutputs = true;
}

template <class Use>
auto Judge::attempt(Line line, Graph& graph, Use use) {
  static constexpr auto accept = [] { return true; };
  transaction_.begin(graph);
  attempt_.begin(transaction_, line.table, &line.rule());
  attempt_.onMatch = accept;
  return use();
}

bool Judge::holds(Line line, Graph& graph, Value* root) {
  if (line->isUnconditional) return true;
  if (!root) return false;
  const bool matches = attempt(line, graph, [&] { return line.rule().apply(attempt_, root); });
  if (status_) status_ = match::faultOf(attempt_, line.rule().info, *root);
  return matches;
}

Line Judge::firstMatch(const Node& node, TargetLine::Kind kind, std::span<Node* const> replaces) {
  for (const Line line : target_.linesAt(node.operatorName().op)) {
    const auto matches = [&](const Node* each) {
      return each->op() == node.op() && names(line, *each) &&
             holds(line, each->graph(), match::firstResultOf(*each));
    };
    if (line->kind == kind && matches(&node) && std::ranges::none_of(replaces, matches)) return line;
  }
  return {};
}

Line Judge::unmetRequirement(Value& value) {
  if (value.constant()) return {};
  for (const Line line : target_.requirements())
    if (!holds(line, value.graph(), &value)) return line;
  return {};
}

Line Judge::unmetConstantRequirement(Value& constant) {
  for (const Line line : target_.constantRequirements())
    if (!holds(line, constant.graph(), &constant)) return line;
  return {};
}

Violation Judge::violationOf(const Node& node, FunctionRef<bool(const Value&)> isExempt) {
  using enum Violation::Kind;
  if (node.is(Op::Constant) || isForeign(node)) return {};
  if (target_.excludes(node.operatorName())) return {Excluded};
  if (target_.listsOperators() && !firstMatch(node, TargetLine::Allow)) {
    for (const Line line : target_.linesAt(node.operatorName().op))
      if (line->kind == TargetLine::Allow && names(line, node)) return {NotAllowed, line};
    return {NotAllowed};
  }
  if (const Line line = firstMatch(node, TargetLine::Forbid)) return {Forbidden, line};
  if (target_.obstacle && !target_.obstacle(node).empty()) return {Obstacle};
  if (target_.requirements().empty()) return {};
  for (const std::span<Value* const> values : {node.inputs(), node.outputs()})
    for (Value* value : values)
      if (const Line line = value && !(isExempt && isExempt(*value)) ? unmetRequirement(*value) : Line())
        return {Requirement, line, value};
  return {};
}

Diagnostic Judge::explain(const Node& node, const Violation& violation) {
  return explain(violation.line, violation.value ? violation.value : match::firstResultOf(node));
}

Diagnostic Judge::explain(Line line, Value* root) {
  const auto explainer = line.table->target->explain;
  if (explainer && root && line->kind != TargetLine::Forbid)
    if (auto note = attempt(line, root->graph(), [&] { return explainer(attempt_, root); }))
      return *std::move(note);
  const RuleInfo& info = line.rule().info;
  return {Severity::Note, concat(info.file, ':', info.line), std::string(line->source)};
}

} // namespace graft::target

// A target's lines become rules that replace nothing, so that the plan, the emitter and the interpreter serve
// them as they are.
#include "compiler/sema/targets.h"

#include "compiler/sema/definitions.h"
#include "compiler/sema/expressions.h"
#include "compiler/sema/options.h"
#include "compiler/sema/patterns.h"
#include "compiler/sema/rules.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::sema {
namespace {

using syntax::Node;
using LineKind = Target::Line::Kind;

/// Checks the bare names of a line, or its patterns.
class LineChecker {
public:
  LineChecker(Compilation& compilation, Module& module, const Node& written)
      : written_(written),
        body_(compilation),
        scope_{&module},
        line_{static_cast<LineKind>(std::ranges::find(syntax::targetLineWords(), written.name()) -
                                    syntax::targetLineWords().begin())} {}

  void addNames(std::span<const Node> names, Target& target) {
    for (const Node& name : names)
      addOperators(name);
    line_.isUnconditional = written_[1].is(Node::Kind::Omitted);
    const Pattern anything{Pattern::Kind::Wildcard, Type::Kind::Value, written_[0].span};
    finish(body_.compilation.storage->patterns.emplace_back(anything), target);
  }

  void addPattern(const Node& written, Target& target) {
    PatternChecker patterns(body_);
    const Pattern& pattern = *patterns.check(written, {}, scope_);
    patterns.names.finish(patterns.names.bound.always);
    for (auto& [name, binding] : scope_.names)
      if (binding.variable) binding.variable = patterns.names.current(*binding.variable);
    patterns.checkGuards();
    if (line_.kind != LineKind::Require)
      addRoots(pattern);
    else
      refuseNodes(pattern, "'require' takes a name for the value, as in 'require v where rank(v) <= 4'");
    if (line_.kind == LineKind::Require && pattern.kind == Pattern::Kind::Const)
      line_.operators.push_back(&schemaVersions(Op::Constant).back());
    // `allow Conv(x, w)` may name operands only to be readable.
    for (Body::Facts& facts : body_.facts)
      facts.used = true;
    finish(pattern, target);
  }

private:
  void addOperators(const Node& name) {
    // A backend may take an operator that the file's opset has withdrawn, or does not have yet.
    const Op op = name.isPlainName() ? opNamed(name.name()) : Op::Unknown;
    if (op != Op::Unknown && !onnxOperator("", name.name(), scope_.module->opset) &&
        !scope_.module->definitions.contains(name.name()))
      return line_.operators.push_back(&schemaVersions(op).back());
    for (const Operator& member : resolveOperators(body_.compilation, *scope_.module, name))
      line_.operators.push_back(member.schema);
  }

  void addRoots(const Pattern& pattern) {
    using enum Pattern::Kind;
    if (pattern.kind == Node) {
      line_.operators.push_back(pattern.node.op.schema);
      for (const Pattern* part : pattern.parts())
        refuseNodes(*part, "a line of a target is about one node; ask for 'producer(x)' in its 'where'");
    } else if (pattern.kind == Alternatives) {
      for (const Pattern* branch : pattern.children)
        addRoots(*branch);
    } else if (pattern.kind == As || pattern.kind == Typed || pattern.kind == Guarded) {
      addRoots(*pattern.children[0]);
    } else if (!body_.failed()) {
      body_.error(pattern.span,
                  concat(quote(written_.name()), " takes operators, groups, or a pattern of one node"));
    }
  }

  void refuseNodes(const Pattern& pattern, std::string_view reason) {
    if (pattern.kind == Pattern::Kind::Node) {
      body_.error(pattern.span, std::string(reason));
      return;
    }
    for (const Pattern* part : pattern.parts())
      refuseNodes(*part, reason);
  }

  /// A guard that is unknown counts against the node, so in `forbid` and `avoid` it is met.
  void addGuard(const Expr* guard, Rule& rule) {
    if (!guard) return;
    if (line_.kind == LineKind::Forbid || line_.kind == LineKind::Avoid) {
      for (const Builtin step : {Builtin::Not, Builtin::Proven, Builtin::Not})
        guard = body_.apply(step, Type::Kind::Bool, guard->span, {guard});
    } else if (guard->kind == Expr::Kind::Builtin && guard->builtin == Builtin::And) {
      addGuard(guard->operands[0], rule);
      return addGuard(guard->operands[1], rule);
    }
    refuseBuilderInGuard(body_, guard);
    rule.guards.push_back(guard);
  }

  void finish(const Pattern& pattern, Target& target) {
    Rule rule{.name = std::string(written_.name()), .span = written_.span};
    rule.opsets = OpsetSet::between(oldestOpset, latestOpset);
    rule.namesOpsets = true;
    rule.matches.push_back({&pattern, pattern.span});
    if (!written_[1].is(Node::Kind::Omitted)) {
      ExpressionChecker checker(body_, scope_);
      addGuard(body_.limitDepth(checker.check(written_[1], Type::Kind::Bool, "a guard")), rule);
    }
    rule.variables = body_.finish();
    if (body_.failed()) return;
    target.set.rules.push_back(std::move(rule));
    target.lines.push_back(std::move(line_));
  }

  const Node& written_;
  Body body_;
  Scope scope_;
  Target::Line line_;
};

void addLine(Compilation& compilation, Module& module, const Node& line, Target& target) {
  const Node& subject = line[0];
  if (line.name() == "require") return LineChecker(compilation, module, line).addPattern(subject, target);
  std::vector<Node> names;
  Node patterns{Node::Kind::Alternatives, subject.span};
  for (const Node& choice : subject.is(Node::Kind::Alternatives) ? subject.children : std::vector{subject})
    (choice.is(Node::Kind::Name) ? names : patterns.children).push_back(choice);
  if (!names.empty()) LineChecker(compilation, module, line).addNames(names, target);
  if (!patterns.children.empty())
    LineChecker(compilation, module, line)
        .addPattern(patterns.children.size() == 1 ? patterns[0] : patterns, target);
}

} // namespace

std::vector<Target> checkTargets(Compilation& compilation, Module& module) {
  std::vector<Target> targets;
  for (const syntax::Item& item : module.syntax.items) {
    if (item.kind != syntax::Item::Kind::Target) continue;
    Target target{.set = {spellingOf(item.name), item.doc, item.name}, .base = spellingOf(item.base)};
    for (const Target& earlier : targets)
      if (earlier.set.name == target.set.name)
        compilation.messages
            .error(item.name, concat("target ", quote(target.set.name), " is already defined"))
            .note(earlier.set.span, "the first definition is here");
    readOptions(item, target, compilation.messages);
    for (const Node& line : item.parts)
      addLine(compilation, module, line, target);
    targets.push_back(std::move(target));
  }
  return targets;
}

} // namespace graft::sema

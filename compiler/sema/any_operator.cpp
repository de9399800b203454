#include "compiler/sema/any_operator.h"

#include "compiler/sema/definitions.h"
#include "runtime/support/text.h"

#include <climits>

#include <algorithm>

namespace graft::sema {
namespace {

using enum Type::Kind;
using syntax::Node;

void declareNamesIn(Body& body, Scope& scope, const Node& target) {
  for (const Node& part : target.children)
    declareNamesIn(body, scope, part);
  const auto found = scope.operators.find(target.name());
  if (found == scope.operators.end() || found->second.schema != &anySchema()) return;
  found->second.any = body.declare(target.name(), AnyOperator, Variable::Role::Matched, target.span);
  body.facts[*found->second.any].used = true;
}

bool matches(const Pattern& pattern, VariableId op) {
  return pattern.node.op.any == op ||
         std::ranges::any_of(pattern.parts(), [&](const Pattern* part) { return matches(*part, op); });
}

const Expr* nameOf(Body& body, const Operator& op, Span span) {
  if (!op.any) return body.literal(qualifiedName(*op.schema), span);
  body.mention(*op.any, span);
  return body.apply(Builtin::OperatorName, String, span, {body.read(*op.any, span)});
}

/// False after an error.
bool addNames(Body& body, const Scope& scope, const Node& written, std::vector<const Expr*>& names) {
  if (written.is(Node::Kind::List))
    return std::ranges::all_of(written.children,
                               [&](const Node& member) { return addNames(body, scope, member, names); });
  if (!written.is(Node::Kind::Name)) {
    body.error(written.span, "an operator is compared with an operator, a group, or a list of them");
    return false;
  }
  const Operator* own = written.isPlainName() ? scope.findOperator(written.name()) : nullptr;
  const std::vector<Operator> members =
      own ? std::vector{*own} : resolveOperators(body.compilation, *scope.module, written);
  for (const Operator& member : members)
    names.push_back(nameOf(body, member, written.span));
  return !members.empty();
}

} // namespace

const OpSchema& anySchema() {
  static constexpr OperandSchema operands[] = {
      {"*", "T", OperandSchema::Arity::Variadic, false, true, (uint32_t{1} << elementTypeCount) - 2}};
  static constexpr OpSchema schema{"", "any operator", Op::Unknown, 0,      false, operands, operands, {},
                                   0,  INT_MAX,        1,           INT_MAX};
  return schema;
}

void declareAnyOperators(Body& body, Scope& scope, std::span<const Node> rows) {
  for (const Node& generator : rows)
    declareNamesIn(body, scope, generator[0]);
}

void requireAnyOperatorsMatched(Body& body, const Scope& scope, const Rule& rule) {
  for (const auto& [name, op] : scope.operators) {
    const auto matchesIt = [&](const MatchClause& clause) { return matches(*clause.pattern, *op.any); };
    if (op.any && !body.failed() && std::ranges::none_of(rule.matches, matchesIt))
      body.error(body.variables[*op.any].span,
                 concat(quote(name), " is whatever operator a node has, so a 'match' must call it"));
  }
}

bool testsOperator(const Node& comparison, const Scope& scope) {
  const Node& left = comparison[0];
  return left.isPlainName() && !scope.find(left.name()) && scope.findOperator(left.name());
}

const Expr* checkOperatorTest(Body& body, const Scope& scope, const Node& comparison) {
  const Node& comparator = comparison[1];
  const std::string_view word = comparator.name();
  if (comparison.children.size() != 3 || (word != "in" && word != "==" && word != "!="))
    return body.refuse(comparison.span, "an operator is tested with 'in', 'not in', '==' or '!='");
  std::vector<const Expr*> names;
  if (!addNames(body, scope, comparison[2], names)) return body.giveUp();
  const Span span = comparison.span;
  const Expr* isMember =
      body.apply(Builtin::In, Bool, span,
                 {nameOf(body, *scope.findOperator(comparison[0].name()), comparison[0].span),
                  body.make(Expr::Kind::List, Type::listOf(String), comparison[2].span, std::move(names))});
  return comparator.negated || word == "!=" ? body.apply(Builtin::Not, Bool, span, {isMember}) : isMember;
}

} // namespace graft::sema

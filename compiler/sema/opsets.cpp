#include "compiler/sema/opsets.h"

#include "compiler/sema/arguments.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <set>

namespace graft::sema {
namespace {

/// As in OpsetSet.
using Bits = uint64_t;
constexpr Bits everyOpset = ~Bits{0};

template <class Holds>
Bits opsetsWhere(const OpSchema& written, Holds holds) {
  Bits bits = 0;
  for (int opset = oldestOpset; opset <= latestOpset; ++opset) {
    const OpSchema* actual = findSchema(written.op, opset);
    if (actual && !actual->deprecated && holds(*actual, opset)) bits |= Bits{1} << opset;
  }
  return bits;
}

/// Whether a node that lacks the parameter could be saying `value`, which is null if it is not a literal.
bool canGoUnsaid(const OpSchema& schema, ParameterIndex parameter, const Literal* value) {
  if (!hasDefault(schema, parameter)) return false;
  const AttributeSchema* attribute = asAttribute(schema, parameter);
  if (!attribute || !value) return true;
  if (const auto* integer = std::get_if<int64_t>(value); integer && attribute->defaultInts.size() == 1)
    return *integer == attribute->defaultInts[0];
  if (const auto* text = std::get_if<std::string>(value); text && attribute->defaultStrings.size() == 1)
    return *text == attribute->defaultStrings[0];
  return true;
}

/// Each function gives the opsets at which some way through its part can succeed.
class OpsetFinder {
public:
  Bits of(const Pattern& pattern, const std::vector<Variable>& variables) {
    Bits bits = pattern.kind == Pattern::Kind::Alternatives ? 0 : everyOpset;
    for (const Pattern* child : pattern.children)
      bits = pattern.kind == Pattern::Kind::Alternatives ? bits | of(*child, variables)
                                                         : bits & of(*child, variables);
    if (pattern.guard) bits &= of(*pattern.guard, variables);
    if (pattern.kind != Pattern::Kind::Node) return pattern.kind == Pattern::Kind::Each ? everyOpset : bits;

    bits &= ofOperator(pattern.node.op, pattern.span);
    for (const ParameterPattern& parameter : pattern.node.parameters) {
      const Pattern& inner = *parameter.pattern;
      const Bits innerBits = of(inner, variables);
      if (parameter.optional) continue;
      bits &= innerBits & ofParameter(pattern.node.op, parameter.parameter,
                                      inner.kind == Pattern::Kind::Literal ? &inner.literal : nullptr,
                                      inner.span);
    }
    return bits;
  }

  Bits of(const Expr& expr, const std::vector<Variable>& variables) {
    if (const auto known = known_.find(&expr); known != known_.end()) return known->second;
    std::vector<Bits> parts;
    for (const Expr* child : expr.children())
      parts.push_back(of(*child, variables));
    Bits bits = everyOpset;
    for (const Bits part : parts)
      bits &= part;

    if (expr.kind == Expr::Kind::Conditional) bits = parts[0] & (parts[1] | parts[2]);
    if (expr.kind == Expr::Kind::Builtin) bits = ofBuiltin(expr.builtin, parts, bits);
    if (expr.kind == Expr::Kind::Variable && variables[expr.variable].definition)
      bits = of(*variables[expr.variable].definition, variables);
    if (expr.kind == Expr::Kind::Call && expr.function->body)
      bits &= of(*expr.function->body, expr.function->variables);
    if (expr.kind == Expr::Kind::Build) bits &= ofConstruction(expr.construction, expr.span);
    return known_[&expr] = bits;
  }

  struct Limit {
    Span span;
    /// What holds at `bits`, up to the words "opsets …".
    std::string what;
    Bits bits;
    bool isAboutMeaning = false;
  };
  std::vector<Limit> limits;
  /// Where all the operators, on whichever path, mean what they do in the file's opset.
  Bits sameMeaning = everyOpset;

private:
  static Bits ofBuiltin(Builtin builtin, const std::vector<Bits>& parts, Bits all) {
    if (builtin == Builtin::And || builtin == Builtin::Or) return parts[0] | parts[1];
    if (builtin == Builtin::Coalesce) return parts[0];
    return builtin == Builtin::Proven ? everyOpset : all;
  }

  Bits ofConstruction(const Construction& construction, Span span) {
    Bits bits = ofOperator(construction.op, span);
    for (const auto& [parameter, value] : construction.arguments)
      if (!value->type.is(Type::Kind::Optional))
        bits &= ofParameter(construction.op, parameter,
                            value->kind == Expr::Kind::Literal ? &value->literal : nullptr, value->span);
    return bits;
  }

  Bits ofOperator(const Operator& op, Span span) {
    const OpSchema& schema = *op.schema;
    if (schema.op == Op::Unknown) return everyOpset;
    const Bits exists = opsetsWith(schema).bits;
    const int meaning = meaningSince(schema.op, schema.sinceVersion);
    const Bits same = opsetsWhere(
        schema, [&](const OpSchema&, int opset) { return meaningSince(schema.op, opset) == meaning; });
    sameMeaning &= same | ~exists;
    limits.push_back({span, concat(schema.name, " exists only in"), exists});
    if (same != exists)
      limits.push_back(
          {span, concat("without the 'opset' option, ", schema.name, " counts only in"), same, true});
    return exists;
  }

  Bits ofParameter(const Operator& op, ParameterIndex parameter, const Literal* value, Span span) {
    const OpSchema& schema = *op.schema;
    if (schema.op == Op::Unknown || canGoUnsaid(schema, parameter, value)) return everyOpset;
    const Bits bits = opsetsWhere(schema, [&](const OpSchema& actual, int) {
      return locateParameter(schema, parameter, actual).kind != ParameterSite::Kind::Missing;
    });
    if (bits != opsetsWith(schema).bits)
      limits.push_back({span, describeParameter(op, parameter) + " exists only in", bits});
    return bits;
  }

  std::map<const Expr*, Bits> known_;
};

} // namespace

void narrowOpsets(Rule& rule, Span name, syntax::Messages& messages) {
  const OpsetSet allowed = rule.opsets;
  OpsetFinder finder;
  for (const MatchClause& match : rule.matches)
    rule.opsets.bits &= finder.of(*match.pattern, rule.variables);
  for (const Expr* guard : rule.guards)
    rule.opsets.bits &= finder.of(*guard, rule.variables);
  for (const Replacement& replacement : rule.replacements) {
    const Bits bits = finder.of(*replacement.with, rule.variables);
    if (!replacement.target->type.is(Type::Kind::Optional)) rule.opsets.bits &= bits;
  }
  if (!rule.namesOpsets) rule.opsets.bits &= finder.sameMeaning;
  if (!rule.opsets.empty()) return;

  syntax::Message& error = messages.error(name, concat("no opset can express rule ", quote(rule.name),
                                                       rule.row.empty() ? "" : " for ", rule.row));
  if (rule.namesOpsets) error.note({}, concat("its 'opset' option allows only ", allowed.str()));
  std::set<std::string> said;
  for (const OpsetFinder::Limit& limit : finder.limits)
    if ((allowed.bits & ~limit.bits) != 0 && !(limit.isAboutMeaning && rule.namesOpsets) &&
        said.insert(limit.what).second)
      error.note(limit.span, concat(limit.what, " opsets ", OpsetSet{limit.bits}.str()));
}

} // namespace graft::sema

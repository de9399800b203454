// Calls in patterns: operators, and named patterns.
#include "compiler/sema/arguments.h"
#include "compiler/sema/definitions.h"
#include "compiler/sema/expressions.h"
#include "compiler/sema/literals.h"
#include "compiler/sema/patterns.h"
#include "compiler/sema/typing.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::sema {

using enum Type::Kind;
using syntax::Item;
using syntax::Node;

namespace {

bool allowsOnlyIntegers(const OperandSchema& input) {
  for (int type = 1; type < elementTypeCount; ++type)
    if (input.allows(ElementType{type}) && !isInteger(ElementType{type})) return false;
  return true;
}

bool occursIn(const Node& node, std::string_view name) {
  if ((node.isPlainName() || node.is(Node::Kind::As)) && node.name() == name) return true;
  return std::ranges::any_of(node.children, [&](const Node& child) { return occursIn(child, name); });
}

/// "a -> b -> a" if the use of `definition` in `scope` lies within `definition` itself, and else "".
std::string recursionThrough(const Definition& definition, const Scope& scope) {
  std::string route(definition.item->name.text());
  for (const Scope* level = &scope; level->pattern; level = level->caller) {
    route = concat(level->pattern->item->name.text(), " -> ", route);
    if (level->pattern == &definition) return route;
  }
  return "";
}

} // namespace

Pattern* PatternChecker::call(const Node& node, const Subject& subject, Scope& scope) {
  const Callee callee = body_.resolve(node, scope);
  if (callee.op.schema) {
    if (subject.type.is(Value)) return operatorCall(callee.op, node, scope);
    return refuse(node, subject, scope,
                  concat("an operator's result is a value, so it cannot match ", describe(subject.type)));
  }
  if (callee.definition && callee.definition->is(Item::Kind::Pattern)) {
    const auto arguments = sortArguments(body_, *callee.definition->item, node);
    if (Pattern* pattern =
            arguments ? inlineNamed(*callee.definition, node.word, &*arguments, subject, scope) : nullptr)
      return pattern;
  } else if (callee.definition || callee.builtin) {
    const bool isGroup = callee.definition && callee.definition->is(Item::Kind::Group);
    syntax::Message& error = body_.error(
        node.word,
        concat(quote(node.name()), isGroup ? " is a group of operators; choose from it with 'for Op in ...'"
                                           : " is a function, which cannot be matched; call it in 'where'"));
    if (callee.definition) error.note(callee.definition->item->name, "it is defined here");
  }
  return refuse(node, subject, scope, "");
}

Pattern* PatternChecker::operatorCall(const Operator& op, const Node& node, Scope& scope) {
  const OperatorArguments arguments = sortArguments(body_, op, node, /*inPattern=*/true);
  Pattern* pattern = make(Pattern::Kind::Node, Value, node.span);
  pattern->node.op = op;
  for (ParameterIndex index = 0; index < arguments.byParameter.size(); ++index) {
    const Node* written = arguments.byParameter[index];
    ParameterPattern parameter;
    parameter.parameter = index;
    if (isVariadic(*op.schema, index)) {
      parameter.pattern = variadicInput(written, arguments.variadic, scope);
    } else if (written && written->is(Node::Kind::None) && hasDefault(*op.schema, index)) {
      // Like one that is not mentioned, it may be absent or spell out its default; but `**` would let
      // anything pass.
      if (!arguments.rests.empty())
        body_.error(written->span, concat(describeParameter(op, index),
                                          " has a default, so it is never none; write the default"));
    } else if (written) {
      const OperandSchema* input = asInput(*op.schema, index);
      checkSlot(parameter, *written,
                {.type = parameterType(op, index), .integral = input && allowsOnlyIntegers(*input)}, scope);
    }
    if (op.any && !parameter.pattern)
      parameter.pattern = make(Pattern::Kind::List, Type::listOf(Value), node.span);
    if (parameter.pattern) pattern->node.parameters.push_back(std::move(parameter));
  }
  checkOthers(pattern->node, arguments.rests, scope);
  for (const Node* refused : arguments.refused)
    salvage(*refused, scope);
  return pattern;
}

Pattern* PatternChecker::variadicInput(const Node* byName, std::span<const Node* const> byPosition,
                                       Scope& scope) {
  const Type values = Type::listOf(Value);
  if (byName) {
    Pattern* whole = check(*byName, {values}, scope);
    if (whole->kind == Pattern::Kind::List) return whole;
    if (whole->kind != Pattern::Kind::Bind && whole->kind != Pattern::Kind::Wildcard)
      body_.error(byName->span, "variadic operands that are given by name take a list or a name");
    return make(Pattern::Kind::List, values, byName->span,
                {make(Pattern::Kind::Run, values, byName->span, {whole})});
  }
  if (byPosition.empty()) return nullptr;
  std::vector<const Pattern*> operands;
  for (const Node* operand : byPosition)
    operands.push_back(checkElement(*operand, Value, scope));
  const Span first = byPosition.front()->span;
  return make(Pattern::Kind::List, values, {first.file, first.begin, byPosition.back()->span.end},
              std::move(operands));
}

void PatternChecker::checkOthers(NodePattern& pattern, std::span<const Node* const> rests, Scope& scope) {
  if (rests.empty()) return;
  if (rests.size() > 1) refuse(*rests[1], {}, scope, "an operator's pattern can have only one '**'");
  const std::optional<VariableId> rest = bind(rests[0]->span, {Rest}, scope);
  pattern.others = rest ? NodePattern::Others::Bound : NodePattern::Others::Ignored;
  pattern.rest = rest.value_or(0);
}

Pattern* PatternChecker::inlineNamed(Definition& definition, Span use,
                                     const std::vector<const Node*>* arguments, const Subject& subject,
                                     Scope& scope) {
  const Item& item = *definition.item;
  definition.state = Definition::State::Checked;
  if (const std::string route = recursionThrough(definition, scope); !route.empty()) {
    body_.error(use, concat(quote(item.name.text()), " is defined in terms of itself: ", route))
        .note(item.name, "it is defined here");
    return nullptr;
  }
  if (!checkParameters(body_.compilation.messages, item)) return nullptr;

  Scope inner{.module = definition.module, .pattern = &definition, .caller = &scope};
  for (size_t at = 0; at < item.parameters.size(); ++at) {
    const Span name = item.parameters[at].name;
    Binding& binding = inner.names[name.text()] = {Binding::Kind::Broken, name};
    if (!arguments) continue;
    const Node* constant = followName(*(*arguments)[at], scope).first;
    if (occursIn(item.body, name.text())) {
      binding = {.kind = Binding::Kind::Argument, .span = name, .node = (*arguments)[at]};
    } else if (isConstant(*constant)) {
      binding = {.kind = Binding::Kind::Constant, .span = name, .node = constant};
    } else {
      salvage(*(*arguments)[at], scope);
      body_
          .error((*arguments)[at]->span, concat(quote(item.name.text()), " does not match its parameter ",
                                                quote(name.text()), ", so this must be a literal"))
          .note(name, "the parameter does not occur in the pattern");
    }
  }
  if (!arguments) body_.giveUp();

  Pattern* pattern = check(item.body, subject, inner);
  if (item.guard.is(Node::Kind::Omitted)) return pattern;
  Pattern* guarded = make(Pattern::Kind::Guarded, subject.type, pattern->span, {pattern});
  guards_.push_back({guarded, &item.guard, scopeOfGuard(inner)});
  return guarded;
}

/// What the names of a named pattern have come to mean, now that it is matched.
Scope PatternChecker::scopeOfGuard(Scope& inner) {
  Scope result{inner.module};
  for (auto [name, binding] : inner.names) {
    if (binding.kind == Binding::Kind::Argument && !binding.variable) {
      const auto [node, scope] = followName(*binding.node, *inner.caller);
      const auto known = node->isPlainName() ? scope->names.find(node->name()) : scope->names.end();
      binding.variable = known != scope->names.end() ? known->second.variable : std::nullopt;
      if (!binding.variable && isConstant(*node))
        binding = {.kind = Binding::Kind::Constant, .span = binding.span, .node = node};
      else if (!binding.variable && !body_.failed() && occursIn(inner.pattern->item->guard, name))
        body_.error(binding.node->span,
                    concat("the pattern's 'where' reads ", quote(name), ", so this must be a name"));
    }
    if (binding.variable) binding = {Binding::Kind::Variable, binding.span, names.current(*binding.variable)};
    result.names[name] = binding;
  }
  return result;
}

void PatternChecker::checkGuards() {
  for (const PendingGuard& pending : guards_)
    pending.pattern->guard =
        body_.limitDepth(ExpressionChecker(body_, pending.scope).check(*pending.condition, Bool, "a guard"));
}

} // namespace graft::sema

#include "compiler/sema/lets.h"

#include "compiler/sema/expressions.h"
#include "compiler/sema/typing.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::sema {
namespace {

using enum Type::Kind;
using syntax::Node;

VariableId define(Body& body, std::string_view name, const Expr* value, Span span) {
  const VariableId variable = body.declare(name, value->type, Variable::Role::Let, span);
  body.variables[variable].definition = value;
  return variable;
}

void bindName(Body& body, Scope& scope, const Node& name, const Expr* value, Variable::Role role) {
  if (name.name() == "_") return;
  const auto sibling = scope.names.find(name.name());
  const Binding* earlier = role == Variable::Role::Let    ? scope.find(name.name())
                           : sibling != scope.names.end() ? &sibling->second
                                                          : nullptr;
  if (earlier && earlier->kind != Binding::Kind::Broken) {
    body.error(name.span, concat(quote(name.name()), " is already defined"))
        .note(earlier->span, "the first definition is here");
    return;
  }
  Binding& binding = scope.names[name.name()] = {Binding::Kind::Broken, name.span};
  if (role == Variable::Role::Let) value = body.limitDepth(value);
  if (!value) return;
  // `none` and `[]` take their types from each place that uses them.
  const bool isUntyped = mentions(value->type, Nothing) && value->operands.empty();
  if (role == Variable::Role::Let && !isUntyped)
    binding = {Binding::Kind::Variable, name.span,
               define(body, name.name(), body.concrete(value), name.span)};
  else if (value->kind == Expr::Kind::Variable)
    binding = {Binding::Kind::Variable, name.span, value->variable};
  else
    binding = {Binding::Kind::Expression, name.span, std::nullopt, value};
}

} // namespace

std::optional<std::vector<const Expr*>> unpack(Body& body, const Expr* whole, size_t count,
                                               std::optional<size_t> star, Span span) {
  std::vector<const Expr*> parts;
  whole = body.present(whole);
  if (whole && whole->type.is(Tuple) && !star) {
    if (whole->type.parts.size() != count) {
      body.error(span, concat("cannot unpack ", describe(whole->type), " into ", counted(count, "part")));
      return std::nullopt;
    }
    for (unsigned at = 0; at < count; ++at)
      parts.push_back(body.field(whole, at, span));
    return parts;
  }

  const Expr* list = body.concrete(body.asList(whole, "what is unpacked"));
  if (!list) return std::nullopt;
  if (star && count == 1) return std::vector{list};
  // A node with a given number of outputs has that many.
  const Expr* source =
      list->kind == Expr::Kind::Variable ? body.variables[list->variable].definition : nullptr;
  const Expr* outputs = source ? source->construction.outputCount : nullptr;
  if (star || !outputs || outputs->literal != Literal(static_cast<int64_t>(count)))
    list = body.requireLength(list, star ? Builtin::GreaterEqual : Builtin::Equal, count - star.has_value());

  const auto bound = [&](const Literal& value) {
    return body.convert(body.literal(value, span), Type::optionalOf(Int));
  };
  for (int64_t at = 0, size = count; at < size; ++at) {
    if (star && std::cmp_equal(at, *star))
      parts.push_back(
          body.apply(Builtin::Slice, list->type, span,
                     {list, bound(at), bound(at + 1 == size ? Literal() : at + 1 - size), bound({})}));
    else
      parts.push_back(
          body.apply(Builtin::Index, list->type.element(), span,
                     {list, body.integer(star && std::cmp_greater(at, *star) ? at - size : at, span)}));
  }
  return parts;
}

void bindTarget(Body& body, Scope& scope, const Node& target, const Expr* value, Variable::Role role) {
  if (target.is(Node::Kind::Star)) return bindTarget(body, scope, target[0], value, role);
  if (target.is(Node::Kind::Name)) return bindName(body, scope, target, value, role);

  std::optional<size_t> star;
  for (size_t at = 0; at < target.children.size(); ++at) {
    if (!target[at].is(Node::Kind::Star)) continue;
    if (star) value = body.refuse(target[at].span, "only one name can have '*'");
    star = at;
  }
  if (value && role == Variable::Role::Let && value->kind != Expr::Kind::Variable &&
      value->kind != Expr::Kind::Tuple && !(star && target.children.size() == 1))
    value = body.read(define(body, "parts", body.concrete(value), target.span), target.span);
  const std::optional<std::vector<const Expr*>> parts =
      unpack(body, value, target.children.size(), star, target.span);
  for (size_t at = 0; at < target.children.size(); ++at)
    bindTarget(body, scope, target[at], parts ? (*parts)[at] : nullptr, role);
}

void checkLet(Body& body, Scope& scope, const Node& let) {
  const Node& target = let[0];
  ExpressionChecker checker(body, scope);
  const bool isCounted = std::ranges::count(target.children, Node::Kind::Star, &Node::kind) == 0;
  const Expr* value =
      target.is(Node::Kind::Name)
          ? checker.check(let[1])
          : checker.checkOutputs(let[1], isCounted ? body.integer(std::ssize(target.children), target.span)
                                                   : nullptr);
  bindTarget(body, scope, target, value, Variable::Role::Let);
}

} // namespace graft::sema

#include "compiler/sema/comprehensions.h"

#include "compiler/sema/lets.h"
#include "compiler/sema/typing.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::sema {
namespace {

using enum Type::Kind;
using syntax::Node;

constexpr size_t generatorLimit = 16;
/// For a whole rule or function, since nested lists multiply the work.
constexpr unsigned wideningLimit = 64;

class ComprehensionChecker {
public:
  ComprehensionChecker(ExpressionChecker& outer, const Node& node)
      : body_(outer.body), outer_(outer.scope), node_(node) {}

  /// `first` is what the accumulator starts with, if there is one.
  Expr* check(const Expr* first) {
    for (const Node& written : std::span(node_.children).subspan(1)) {
      if (!written.is(Node::Kind::Generator)) break;
      if (scopes_.size() == generatorLimit)
        return body_.refuse(written.span,
                            concat("too many 'for's in one list: the limit is ", generatorLimit));
      addGenerator(written, first);
    }
    const Expr* element = ExpressionChecker(body_, scopes_.back()).check(node_[0]);
    if (!element || !sound_) return nullptr;
    Expr* expr = body_.make(Expr::Kind::Comprehension, Type::listOf(element->type), node_.span, {element});
    expr->generators = std::move(generators_);
    expr->variable = accumulator_;
    return expr;
  }

private:
  /// Gives a variable of `type` the names in `target`. Without a type, they are broken.
  VariableId bind(const Node& target, const Type* type) {
    sound_ &= type != nullptr;
    const VariableId variable = type ? body_.declare(target.isPlainName() ? target.name() : "item", *type,
                                                     Variable::Role::Loop, target.span)
                                     : 0;
    bindTarget(body_, scopes_.back(), target, type ? body_.read(variable, target.span) : nullptr,
               Variable::Role::Loop);
    return variable;
  }

  void addGenerator(const Node& written, const Expr* first) {
    Scope& inner = scopes_.emplace_back(Scope{outer_.module, scopes_.empty() ? &outer_ : &scopes_.back()});
    ExpressionChecker checker(body_, inner);
    const Expr* list =
        body_.concrete(body_.asList(checker.checkOutputs(written[1], nullptr), "what follows 'in'"));
    generators_.push_back({bind(written[0], list ? &list->type.element() : nullptr), list});
    // Only a variable can follow `**`, so unpacked parameters get one, from a list of one.
    for (auto& [name, binding] : inner.names) {
      if (!binding.expression || !binding.expression->type.is(Rest)) continue;
      generators_.push_back({body_.declare(name, Rest, Variable::Role::Loop, binding.span),
                             body_.list({binding.expression}, binding.span)});
      binding = {Binding::Kind::Variable, binding.span, generators_.back().variable};
    }
    if (const Node& last = node_.children.back(); scopes_.size() == 1 && last.is(Node::Kind::Accumulator))
      accumulator_ = bind(last[0], first ? &first->type : nullptr);
    for (const Node& condition : std::span(written.children).subspan(2))
      generators_.back().conditions.push_back(checker.check(condition, Bool, "a condition"));
    sound_ &= std::ranges::count(generators_.back().conditions, nullptr) == 0;
  }

  Body& body_;
  const Scope& outer_;
  const Node& node_;
  std::deque<Scope> scopes_;
  std::vector<Generator> generators_;
  VariableId accumulator_ = 0;
  bool sound_ = true;
};

} // namespace

const Expr* checkComprehension(ExpressionChecker& checker, const Node& node) {
  const Node& accumulator = node.children.back();
  if (!accumulator.is(Node::Kind::Accumulator)) return ComprehensionChecker(checker, node).check(nullptr);

  // The accumulator holds both its first value and each element, so `with total = 0` may turn out to be a
  // float. The list is then checked again with the wider type.
  Body& body = checker.body;
  const Expr* first = checker.check(accumulator[1]);
  while (Expr* list = ComprehensionChecker(checker, node).check(first)) {
    const Expr* element = list->operands[0];
    const std::optional<Type> type = commonType(first->type, element->type);
    if (!type || (*type != first->type && ++body.widenings > wideningLimit))
      return body.refuse(element->span, concat("the accumulator starts as ", describe(first->type),
                                               ", so it cannot go on as ", describe(element->type)));
    if (*type != first->type) {
      first = body.limitDepth(body.convert(first, *type));
      continue;
    }
    // Of the ways to widen a type, only that to float changes what is held.
    if (mentions(*type, Float)) element = body.convert(element, *type);
    list->kind = Expr::Kind::Accumulation;
    list->type = Type::listOf(element->type);
    list->operands = {element, first};
    return list;
  }
  return nullptr;
}

} // namespace graft::sema

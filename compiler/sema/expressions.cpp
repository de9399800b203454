#include "compiler/sema/expressions.h"

#include "compiler/sema/any_operator.h"
#include "compiler/sema/arguments.h"
#include "compiler/sema/comprehensions.h"
#include "compiler/sema/definitions.h"
#include "compiler/sema/graphs.h"
#include "compiler/sema/lets.h"
#include "compiler/sema/literals.h"
#include "compiler/sema/params.h"
#include "compiler/sema/typing.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::sema {

using enum Type::Kind;
using syntax::Node;

namespace {

struct Symbol {
  std::string_view text;
  Builtin builtin;
  /// The operator that does the same to tensors.
  std::string_view onnxOperator;
};

constexpr Symbol symbols[] = {
    {"+", Builtin::Add, "Add"},          {"-", Builtin::Subtract, "Sub"},
    {"*", Builtin::Multiply, "Mul"},     {"/", Builtin::Divide, "Div"},
    {"//", Builtin::FloorDivide, "Div"}, {"%", Builtin::Modulo, "Mod"},
    {"==", Builtin::Equal, "Equal"},     {"!=", Builtin::NotEqual, "Equal"},
    {"<", Builtin::Less, "Less"},        {"<=", Builtin::LessEqual, "LessOrEqual"},
    {">", Builtin::Greater, "Greater"},  {">=", Builtin::GreaterEqual, "GreaterOrEqual"},
};

const Symbol& symbolOf(const Node& node) { return *std::ranges::find(symbols, node.name(), &Symbol::text); }

std::nullptr_t refuseOperands(Body& body, const Node& symbol, const Type& left, const Type& right) {
  const std::string advice = left.is(Value) || right.is(Value)
                                 ? concat("; scalar(v) reads a constant's number, and ",
                                          symbolOf(symbol).onnxOperator, "(a, b) builds a node")
                                 : "";
  return body.refuse(symbol.word, concat(quote(symbol.name()), " cannot take ", describe(left), " and ",
                                         describe(right), advice));
}

} // namespace

std::optional<Type> comparedType(Body& body, const Type& left, const Type& right, Span span) {
  const std::optional<Type> common = commonType(left, right);
  if (mentions(left, Graph) && mentions(right, Graph)) {
    body.error(span, "graphs cannot be compared; match them with 'graph(...) { ... }'");
    return std::nullopt;
  }
  if (common && !mentions(*common, Operand)) return replacing(*common, Nothing, Int);
  const bool readsValue = mentions(left, Value) != mentions(right, Value);
  body.error(span, concat("cannot compare ", describe(left), " with ", describe(right),
                          readsValue ? "; scalar(v), ints(v), shape(v) and dtype(v) look into a value" : ""));
  return std::nullopt;
}

const Expr* ExpressionChecker::check(const Node& node) {
  if (isLiteral(node) && !(node.isPlainName() && scope.find(node.name()))) {
    const std::optional<Literal> value = readLiteral(node, body.compilation.messages);
    return value ? body.literal(*value, node.span) : nullptr;
  }
  switch (node.kind) {
  case Node::Kind::Name: return name(node);
  case Node::Kind::Call: return call(node);
  case Node::Kind::Graph: return checkGraph(*this, node);
  case Node::Kind::List:
  case Node::Kind::Tuple: return tuple(node);
  case Node::Kind::Minus: return minus(node);
  case Node::Kind::Const: return folded(node, check(node[0]));
  case Node::Kind::Not:
    return body.apply(Builtin::Not, Bool, node.span, {check(node[0], Bool, "the operand of 'not'")});
  case Node::Kind::Binary: return binary(node);
  case Node::Kind::Comparison: return comparisons(node);
  case Node::Kind::Conditional: return conditional(node);
  case Node::Kind::Index: return index(node);
  case Node::Kind::Slice: return slice(node);
  case Node::Kind::Comprehension: return checkComprehension(*this, node);
  case Node::Kind::Block: return block(node);
  default:
    return body.refuse(node.span,
                       "expected a single expression here, without '*', '**' or a parameter's name");
  }
}

const Expr* ExpressionChecker::checkOutputs(const Node& node, const Expr* count) {
  if (node.is(Node::Kind::Const)) return folded(node, checkOutputs(node[0], count));
  if (!node.is(Node::Kind::Call)) return check(node);
  const Callee callee = body.resolve(node, scope);
  return callee.op.schema ? checkConstruction(*this, callee.op, node, true, count) : check(node);
}

const Expr* ExpressionChecker::checkElement(const Node& node) {
  if (!node.is(Node::Kind::Star)) return check(node);
  const Expr* list = body.asList(checkOutputs(node[0], nullptr), "what follows '*'");
  return list ? body.make(Expr::Kind::Spread, list->type, node.span, {list}) : nullptr;
}

std::nullptr_t ExpressionChecker::checkArgumentsOnly(const Node& call) {
  for (const Node& argument : call.children)
    if (!argument.is(Node::Kind::DoubleStar))
      checkElement(argument.is(Node::Kind::Keyword) ? argument[0] : argument);
  return nullptr;
}

const Expr* ExpressionChecker::name(const Node& node) {
  const Binding* binding = node.isPlainName() ? scope.find(node.name()) : nullptr;
  if (!binding) {
    if (Definition* param = findParam(body.compilation, *scope.module, node))
      return readParam(body, *param, node.span);
    if (node.name() == "_")
      return body.refuse(node.span, "'_' matches anything in a pattern, but has no value");
    if (node.domain.file || opNamed(node.name()) != Op::Unknown ||
        scope.module->definitions.contains(node.name()))
      return body.refuse(node.span,
                         concat(quote(node.span.text()), " is not a variable; to call it, add '(...)'"));
    std::vector<std::string_view> names = scope.visibleNames();
    for (const auto& param : scope.module->params)
      names.push_back(param.first);
    std::string advice = didYouMean(node.name(), names);
    if (node.name() == "True" || node.name() == "False" || node.name() == "None")
      advice = didYouMean(node.name(), syntax::reservedWords());
    return body.refuse(node.span, concat("unknown name ", quote(node.name()),
                                         advice.empty() ? suggestElementType(node.name()) : advice));
  }
  if (binding->kind == Binding::Kind::Constant)
    return ExpressionChecker(body, Scope{scope.module}).check(*binding->node);
  if (binding->kind == Binding::Kind::Expression) return binding->expression;
  if (!binding->variable) return body.giveUp();
  body.mention(*binding->variable, node.span);
  if (body.variables[*binding->variable].type.withoutOptional().is(Rest))
    return body.refuse(
        node.span,
        concat(quote(node.name()), " holds parameters; hand them to an operator as '**", node.name(), '\''));
  return body.read(*binding->variable, node.span);
}

const Expr* ExpressionChecker::call(const Node& node) {
  const Callee callee = body.resolve(node, scope);
  if (callee.op.schema) return checkConstruction(*this, callee.op, node, false, nullptr);
  if (callee.builtin) return checkBuiltinCall(*this, *callee.builtin, node);
  if (!callee.definition) return checkArgumentsOnly(node);

  const bool isPattern = callee.definition->is(syntax::Item::Kind::Pattern);
  if (!isPattern && !callee.definition->is(syntax::Item::Kind::Group))
    return callFunction(node, *callee.definition);
  body.error(node.word, concat(quote(node.name()),
                               isPattern ? " is a pattern, which can only be matched; a 'fn' builds nodes"
                                         : " is a group of operators; choose from it with 'for Op in ...'"))
      .note(callee.definition->item->name, "it is defined here");
  return nullptr;
}

const Expr* ExpressionChecker::callFunction(const Node& node, Definition& definition) {
  if (!checkDefinition(body.compilation, definition, node.word)) {
    checkArgumentsOnly(node);
    return body.giveUp();
  }
  const Function& function = *definition.function;
  std::vector<const Expr*> arguments;
  const auto star = std::ranges::find(node.children, Node::Kind::Star, &Node::kind);
  if (star != node.children.end() && node.children.size() <= function.parameterCount + 1) {
    // The first Star stands for as many arguments as the others leave.
    const size_t count = function.parameterCount + 1 - node.children.size();
    for (const Node& argument : node.children) {
      if (&argument != &*star) {
        arguments.push_back(check(argument));
        continue;
      }
      const std::optional<std::vector<const Expr*>> parts =
          unpack(body, checkOutputs(argument[0], nullptr), count, std::nullopt, argument.span);
      if (!parts) return nullptr;
      arguments.insert(arguments.end(), parts->begin(), parts->end());
    }
  } else if (const auto sorted = sortArguments(body, *definition.item, node)) {
    for (const Node* argument : *sorted)
      arguments.push_back(check(*argument));
  } else {
    return checkArgumentsOnly(node);
  }

  for (unsigned at = 0; at < function.parameterCount; ++at) {
    const Variable& parameter = function.variables[at];
    arguments[at] = body.coerce(arguments[at], parameter.type,
                                concat(quote(parameter.name), " of ", quote(function.name)));
  }
  Expr* expr = body.make(Expr::Kind::Call, function.result, node.span, std::move(arguments));
  if (expr) expr->function = &function;
  return expr;
}

const Expr* ExpressionChecker::tuple(const Node& node) {
  std::vector<const Expr*> elements;
  elements.reserve(node.children.size());
  for (const Node& element : node.children)
    elements.push_back(checkElement(element));
  if (node.is(Node::Kind::List) || elements.size() == 1 ||
      std::ranges::count(node.children, Node::Kind::Star, &Node::kind) != 0)
    return body.list(std::move(elements), node.span);
  Expr* expr = body.make(Expr::Kind::Tuple, Tuple, node.span, std::move(elements));
  if (!expr) return nullptr;
  for (const Expr* field : expr->operands)
    expr->type.parts.push_back(field->type);
  return expr;
}

const Expr* ExpressionChecker::minus(const Node& node) {
  const Expr* operand = body.present(check(node[0]));
  if (!operand) return nullptr;
  if (isNumber(operand->type)) return body.apply(Builtin::Negate, operand->type, node.span, {operand});
  return body.refuse(node.span, concat("'-' cannot take ", describe(operand->type),
                                       operand->type.is(Value) ? "; Neg(x) builds a node" : ""));
}

const Expr* ExpressionChecker::folded(const Node& node, const Expr* operand) {
  if (!operand || isConstantData(operand->type)) return operand;
  if (!mentions(operand->type, Value) && !mentions(operand->type, Operand))
    return body.refuse(node.span, concat("'const' folds a value, but this is ", describe(operand->type)));
  return body.apply(Builtin::Fold, operand->type, node.span, {operand});
}

const Expr* ExpressionChecker::binary(const Node& node) {
  if (node.name() == "and" || node.name() == "or") {
    const std::string what = "an operand of " + quote(node.name());
    return body.apply(node.name() == "and" ? Builtin::And : Builtin::Or, Bool, node.span,
                      {check(node[0], Bool, what), check(node[1], Bool, what)});
  }
  const Expr* left = check(node[0]);
  const Expr* right = check(node[1]);
  if (!left || !right) return nullptr;
  return node.name() == "??" ? coalesce(node, left, right)
                             : arithmetic(node, body.present(left), body.present(right));
}

const Expr* ExpressionChecker::arithmetic(const Node& node, const Expr* left, const Expr* right) {
  const Builtin builtin = symbolOf(node).builtin;
  if (builtin == Builtin::Multiply && left->type.is(List) != right->type.is(List)) {
    if (right->type.is(List)) std::swap(left, right);
    left = body.concrete(left);
    return body.apply(Builtin::Repeat, left->type, node.span,
                      {left, body.coerce(right, Int, "the number of repeats")});
  }
  if (builtin == Builtin::Add && left->type.is(String) && right->type.is(String))
    return body.apply(Builtin::Append, String, node.span, {left, right});
  const std::optional<Type> common = commonType(left->type, right->type);
  const bool joinsLists = common && common->is(List) && builtin == Builtin::Add;
  if (!joinsLists && !(common && isNumber(*common)))
    return refuseOperands(body, node, left->type, right->type);
  const Type type = builtin == Builtin::Divide ? Float : replacing(*common, Nothing, Int);
  return body.apply(joinsLists ? Builtin::Concat : builtin, type, node.span,
                    {body.convert(left, type), body.convert(right, type)});
}

const Expr* ExpressionChecker::coalesce(const Node& node, const Expr* left, const Expr* right) {
  const std::optional<Type> type = commonType(left->type.withoutOptional(), right->type);
  if (!type)
    return body.refuse(node.word, concat("the sides of '?\?' disagree: ", describe(left->type), " and ",
                                         describe(right->type)));
  if (!left->type.is(Optional)) return left;
  if (left->type.element().is(Nothing)) return right;
  return body.apply(Builtin::Coalesce, *type, node.span,
                    {body.convert(left, Type::optionalOf(*type)), body.convert(right, *type)});
}

const Expr* ExpressionChecker::comparisons(const Node& node) {
  if (testsOperator(node, scope)) return checkOperatorTest(body, scope, node);
  const Expr* left = check(node[0]);
  const Expr* all = nullptr;
  for (size_t at = 1; at < node.children.size(); at += 2) {
    const Expr* right = check(node[at + 1]);
    const Expr* step = left && right ? compare(node[at], left, right) : nullptr;
    const Span span{node.span.file, node[at - 1].span.begin, node[at + 1].span.end};
    if (step && node[at].negated) step = body.apply(Builtin::Not, Bool, span, {step});
    if (step) step = body.placed(step, node.children.size() == 3 ? node.span : span);
    all = at == 1 ? step : body.limitDepth(body.apply(Builtin::And, Bool, node.span, {all, step}));
    left = right;
  }
  return all;
}

const Expr* ExpressionChecker::compare(const Node& comparator, const Expr* left, const Expr* right) {
  const Span span = comparator.span;
  if (comparator.name() == "is") {
    if (right->type != Type::optionalOf(Nothing))
      return body.refuse(span, "only 'none' can follow 'is'; to compare, write '=='");
    left = body.concrete(left);
    return body.apply(Builtin::IsNone, Bool, span, {body.convert(left, Type::optionalOf(left->type))});
  }
  if (comparator.name() == "in") {
    right = body.asList(right, "what follows 'in'");
    const std::optional<Type> type =
        right ? comparedType(body, left->type, right->type.element(), span) : std::nullopt;
    if (!type) return nullptr;
    return body.apply(Builtin::In, Bool, span,
                      {body.convert(left, *type), body.convert(right, Type::listOf(*type))});
  }

  const Builtin builtin = symbolOf(comparator).builtin;
  std::optional<Type> type;
  if (builtin == Builtin::Equal || builtin == Builtin::NotEqual) {
    // ONNX's flags are ints.
    const bool isFlag =
        (left->type.is(Bool) && right->type.is(Int)) || (left->type.is(Int) && right->type.is(Bool));
    type = isFlag ? Int : comparedType(body, left->type, right->type, span);
  } else {
    type = commonType(left->type.withoutOptional(), right->type.withoutOptional());
    if (!type || !isNumber(*type) || !isConvertible(left->type, *type) || !isConvertible(right->type, *type))
      return refuseOperands(body, comparator, left->type, right->type);
  }
  return type ? body.apply(builtin, Bool, span, {body.convert(left, *type), body.convert(right, *type)})
              : nullptr;
}

const Expr* ExpressionChecker::conditional(const Node& node) {
  const Expr* chosen = check(node[0]);
  const Expr* condition = check(node[1], Bool, "a condition");
  const Expr* otherwise = check(node[2]);
  if (!chosen || !otherwise) return nullptr;
  const std::optional<Type> type = commonType(chosen->type, otherwise->type);
  if (!type)
    return body.refuse(node.span, concat("the branches of 'if' disagree: ", describe(chosen->type), " and ",
                                         describe(otherwise->type)));
  return body.make(Expr::Kind::Conditional, *type, node.span,
                   {condition, body.convert(chosen, *type), body.convert(otherwise, *type)});
}

const Expr* ExpressionChecker::index(const Node& node) {
  const Expr* whole = body.present(check(node[0]));
  const Expr* position = check(node[1], Int, "an index");
  if (!whole || !position) return nullptr;
  if (whole->type.is(Tuple) && position->kind == Expr::Kind::Literal) {
    const int64_t size = std::ssize(whole->type.parts);
    const int64_t field = std::get<int64_t>(position->literal);
    if (field >= -size && field < size) return body.field(whole, (field + size) % size, node.span);
    return body.refuse(position->span, concat("the tuple has only ", counted(size, "element")));
  }
  whole = body.concrete(body.asList(whole, "what is indexed"));
  return whole ? body.apply(Builtin::Index, whole->type.element(), node.span, {whole, position}) : nullptr;
}

const Expr* ExpressionChecker::slice(const Node& node) {
  std::vector<const Expr*> operands{body.concrete(body.asList(check(node[0]), "what is sliced"))};
  for (const Node& bound : std::span(node.children).subspan(1)) {
    const Expr* value = bound.is(Node::Kind::Omitted) ? body.literal({}, node.span) : check(bound);
    operands.push_back(body.coerce(value, Type::optionalOf(Int), "a bound of a slice"));
  }
  return operands[0] ? body.apply(Builtin::Slice, operands[0]->type, node.span, operands) : nullptr;
}

const Expr* ExpressionChecker::block(const Node& node) {
  Scope inner{scope.module, &scope};
  for (const Node& let : std::span(node.children).first(node.children.size() - 1))
    checkLet(body, inner, let);
  return ExpressionChecker(body, inner).check(node.children.back());
}

} // namespace graft::sema

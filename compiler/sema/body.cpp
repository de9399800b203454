#include "compiler/sema/body.h"

#include "compiler/sema/producer_names.h"
#include "compiler/sema/typing.h"
#include "compiler/syntax/parse.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::sema {

using enum Type::Kind;

namespace {

constexpr unsigned evaluationDepthLimit = 1000;

size_t sizeOf(const Type& type) {
  size_t size = 1;
  for (const Type& part : type.parts)
    size += sizeOf(part);
  return size;
}

std::string_view conversionAdvice(const Type& from, const Type& to) {
  if (from.is(Value) && isNumber(to)) return "; scalar(v) reads a constant's number";
  if (from.is(Value) && to.is(List) && isNumber(to.element()))
    return "; ints(v), floats(v) and shape(v) give lists";
  if (to.is(Value) && (isConstantData(from) || from.is(Operand)))
    return "; tensor(numbers, T) makes a constant";
  if (to.is(Bool) && from.is(Optional)) return "; write 'x is not none'";
  if (to.is(Bool) && isNumber(from)) return "; compare it with 0";
  if (to.is(Int) && from.is(Float)) return "; int(x) drops the fraction, and '//' divides ints";
  if (to.is(DType) && from.is(Value)) return "; dtype(v) gives a value's element type";
  return "";
}

} // namespace

const Binding* Scope::find(std::string_view name) const {
  const auto found = names.find(name);
  return found != names.end() ? &found->second : outer ? outer->find(name) : nullptr;
}

const Operator* Scope::findOperator(std::string_view name) const {
  const auto found = operators.find(name);
  return found != operators.end() ? &found->second : outer ? outer->findOperator(name) : nullptr;
}

std::vector<std::string_view> Scope::visibleNames() const {
  std::vector<std::string_view> result = outer ? outer->visibleNames() : std::vector<std::string_view>();
  for (const auto& entry : names)
    result.push_back(entry.first);
  return result;
}

std::nullptr_t Body::refuse(Span span, std::string text) {
  error(span, std::move(text));
  return nullptr;
}

std::nullptr_t Body::giveUp() {
  gaveUp_ = true;
  return nullptr;
}

Callee Body::resolve(const syntax::Node& callee, const Scope& scope) {
  if (const Operator* row = callee.domain.file ? nullptr : scope.findOperator(callee.name())) {
    if (row->any)
      mention(*row->any, callee.word);
    else
      compilation.refer({callee.word, {}, nullptr, *row});
    return {*row};
  }
  const Callee found = resolveCallee(compilation, *scope.module, callee);
  if (!found.op.schema && !found.definition && !found.builtin) giveUp();
  return found;
}

VariableId Body::declare(std::string_view name, Type type, Variable::Role role, Span span) {
  variables.push_back({std::string(name), std::move(type), role, span});
  facts.emplace_back();
  if (span.text() == name) mention(variables.size() - 1, span);
  return variables.size() - 1;
}

std::vector<Variable> Body::finish() {
  for (const auto& [id, span] : mentions_)
    compilation.refer({.use = span, .definition = variables[id].span, .type = variables[id].type});

  // One written name may have become several variables: an element and its list, or one for each use of a
  // pattern.
  std::map<const char*, bool> usedByPlace;
  for (VariableId id = 0; id < variables.size(); ++id)
    usedByPlace[variables[id].span.text().data()] |= facts[id].used;
  for (const Variable& variable : variables) {
    if (failed() || variable.role == Variable::Role::Loop || variable.span.text() != variable.name ||
        variable.name.starts_with('_') || usedByPlace[variable.span.text().data()])
      continue;
    const char* advice = variable.role != Variable::Role::Matched ? ""
                         : variable.type.is(Rest) ? "; hand it on, or write '**_' to ignore those parameters"
                                                  : "; write '_' to match anything";
    compilation.messages.warning(variable.span, concat(quote(variable.name), " is never used", advice));
  }
  return std::move(variables);
}

Expr* Body::make(Expr::Kind kind, Type type, Span span, std::vector<const Expr*> operands) {
  if (std::ranges::count(operands, nullptr) != 0) return nullptr;
  return &compilation.storage->expressions.emplace_back(
      Expr{kind, std::move(type), span, std::move(operands)});
}

const Expr* Body::literal(Literal value, Span span) {
  Expr* expr = make(Expr::Kind::Literal, typeOf(value), span);
  expr->literal = std::move(value);
  return expr;
}

const Expr* Body::read(VariableId variable, Span span) {
  facts[variable].used = true;
  Expr* expr = make(Expr::Kind::Variable, variables[variable].type, span);
  expr->variable = variable;
  return expr;
}

const Expr* Body::apply(Builtin builtin, Type type, Span span, std::vector<const Expr*> operands) {
  Expr* expr = make(Expr::Kind::Builtin, std::move(type), span, std::move(operands));
  if (!expr) return nullptr;
  expr->builtin = builtin;
  warnAboutProducerNames(*this, *expr);
  return expr;
}

const Expr* Body::placed(const Expr* expr, Span span) {
  Expr& copy = compilation.storage->expressions.emplace_back(*expr);
  copy.span = span;
  return &copy;
}

const Expr* Body::field(const Expr* tuple, unsigned index, Span span) {
  if (tuple->kind == Expr::Kind::Tuple) return tuple->operands[index];
  Expr* expr = make(Expr::Kind::Field, tuple->type.parts[index], span, {tuple});
  expr->field = index;
  return expr;
}

const Expr* Body::list(std::vector<const Expr*> elements, Span span) {
  if (std::ranges::count(elements, nullptr) != 0) return nullptr;
  Type common;
  for (const Expr* element : elements) {
    const Type& type = element->kind == Expr::Kind::Spread ? element->type.element() : element->type;
    const std::optional<Type> wider = commonType(common, type);
    if (!wider)
      return refuse(element->span,
                    concat("a list cannot hold both ", describe(common), " and ", describe(type)));
    common = *wider;
  }
  const Type type = Type::listOf(common);
  return convertParts(*make(Expr::Kind::List, type, span, std::move(elements)), type);
}

const Expr* Body::requireLength(const Expr* list, Builtin comparison, size_t length) {
  const Span span = list->span;
  const Expr* fits =
      apply(comparison, Bool, span, {apply(Builtin::Len, Int, span, {list}), integer(length, span)});
  return make(Expr::Kind::Conditional, list->type, span,
              {fits, list, make(Expr::Kind::Unknown, list->type, span)});
}

/// Converts the parts that make up `expr`, so that `none` and `[]` get their types where they are written.
const Expr* Body::convertParts(const Expr& expr, const Type& to) {
  Expr& copy = compilation.storage->expressions.emplace_back(expr);
  copy.type = to;
  for (size_t at = expr.kind == Expr::Kind::Conditional; at < copy.operands.size(); ++at) {
    const Expr*& operand = copy.operands[at];
    const bool isWhole = expr.kind == Expr::Kind::Conditional || expr.kind == Expr::Kind::Spread ||
                         operand->kind == Expr::Kind::Spread;
    operand = convert(operand, isWhole ? to : to.parts[expr.kind == Expr::Kind::Tuple ? at : 0]);
  }
  return &copy;
}

const Expr* Body::convert(const Expr* expr, const Type& to) {
  if (!expr || expr->type == to) return expr;
  const Type& from = expr->type;
  const auto by = [&](const Expr* operand) { return make(Expr::Kind::Convert, to, expr->span, {operand}); };
  if (to.is(Optional) && !from.is(Optional)) return by(convert(expr, to.element()));
  if (from.is(Optional) && !to.is(Optional) && from.element() != to) return convert(present(expr), to);

  switch (expr->kind) {
  case Expr::Kind::Literal:
    if (from.is(Int) && to.is(Float))
      return literal(static_cast<double>(std::get<int64_t>(expr->literal)), expr->span);
    if (from.is(Bool) && to.is(Int)) return integer(std::get<bool>(expr->literal), expr->span);
    [[fallthrough]];
  case Expr::Kind::List:
  case Expr::Kind::Spread:
  case Expr::Kind::Tuple:
  case Expr::Kind::Comprehension:
  case Expr::Kind::Conditional:
    if (from.kind == to.kind) return convertParts(*expr, to);
    break;
  case Expr::Kind::Unknown: return convertParts(*expr, to);
  default: break;
  }
  if (!mentions(to, Operand)) return by(expr);
  const Type plain = replacing(replacing(from, Dim, Int), Nothing, to.is(Operand) ? Int : Operand);
  return by(from.is(Tuple) || plain == to ? expr : convert(expr, plain));
}

const Expr* Body::coerce(const Expr* expr, const Type& to, std::string_view what) {
  if (!expr) return nullptr;
  const Type& wanted = to.withoutOptional();
  if (expr->kind == Expr::Kind::Builtin && expr->builtin == Builtin::Scalar &&
      (wanted.is(Int) || wanted.is(Dim)))
    expr = apply(Builtin::Scalar, Int, expr->span, expr->operands);
  if (expr->type.is(Tuple) && wanted.is(List)) expr = asList(expr, what);
  if (!expr || isConvertible(expr->type, to)) return convert(expr, to);
  return refuse(expr->span, concat(what, " must be ", describe(wanted), ", but this is ",
                                   describe(expr->type), conversionAdvice(expr->type, wanted)));
}

const Expr* Body::present(const Expr* expr) {
  if (!expr || !expr->type.is(Optional) || expr->type.element().is(Nothing)) return expr;
  return make(Expr::Kind::Convert, expr->type.element(), expr->span, {expr});
}

const Expr* Body::concrete(const Expr* expr) {
  return expr ? convert(expr, replacing(expr->type, Nothing, Int)) : nullptr;
}

const Expr* Body::asList(const Expr* expr, std::string_view what) {
  expr = present(expr);
  if (!expr || expr->type.is(List)) return expr;
  if (!expr->type.is(Tuple))
    return refuse(expr->span, concat(what, " must be a list, but this is ", describe(expr->type),
                                     conversionAdvice(expr->type, Type::listOf(Int))));
  std::vector<const Expr*> fields(expr->type.parts.size());
  for (unsigned index = 0; index < fields.size(); ++index)
    fields[index] = field(expr, index, expr->span);
  return list(std::move(fields), expr->span);
}

const Expr* Body::asOperand(const Expr* expr, std::string_view what) {
  if (!expr) return nullptr;
  return coerce(
      expr, isConvertible(expr->type, Value) || !isConvertible(expr->type, Operand) ? Value : Operand, what);
}

unsigned Body::heightOf(const Expr& expr) {
  if (const auto known = compilation.heights.find(&expr); known != compilation.heights.end())
    return known->second;
  std::vector<const Expr*> below = expr.children();
  if (expr.kind == Expr::Kind::Variable) below.push_back(variables[expr.variable].definition);
  if (expr.kind == Expr::Kind::Call) below.push_back(expr.function->body);
  unsigned height = 0;
  for (const Expr* child : below)
    if (child) height = std::max(height, heightOf(*child));
  return compilation.heights[&expr] = height + 1;
}

const Expr* Body::limitDepth(const Expr* expr) {
  if (expr && sizeOf(expr->type) > syntax::nestingLimit)
    return refuse(expr->span,
                  concat("the type of this is too large: the limit is ", syntax::nestingLimit, " parts"));
  if (!expr || heightOf(*expr) <= evaluationDepthLimit) return expr;
  return refuse(expr->span,
                concat("with the definitions that it uses, this is nested too deeply: the limit is ",
                       evaluationDepthLimit, " levels"));
}

} // namespace graft::sema

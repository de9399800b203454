// Calls of operators in expressions.
#include "compiler/sema/arguments.h"
#include "compiler/sema/expressions.h"
#include "compiler/sema/graphs.h"
#include "compiler/sema/typing.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::sema {
namespace {

using enum Type::Kind;
using syntax::Node;

class ConstructionChecker {
public:
  ConstructionChecker(ExpressionChecker& checker, const Operator& op, const Node& call)
      : checker_(checker),
        body_(checker.body),
        schema_(*op.schema),
        call_(call),
        arguments_(sortArguments(body_, op, call, false)),
        construction_{op} {}

  const Expr* check(bool wantsAll, const Expr* count) {
    for (const Node* refused : arguments_.refused)
      checker_.checkElement(*refused);
    const Expr* spread = arguments_.spread ? checkSpread() : nullptr;
    for (ParameterIndex parameter = 0; parameter < arguments_.byParameter.size(); ++parameter) {
      const Node* written = arguments_.byParameter[parameter];
      if (isVariadic(schema_, parameter))
        addVariadic(parameter, written);
      else if (written)
        add(parameter, checker_.check(*written));
      else if (spread && parameter >= arguments_.spreadFrom && asInput(schema_, parameter))
        add(parameter, elementOf(spread, parameter));
    }
    for (const Node* rest : arguments_.rests)
      addRest(*rest);
    if (arguments_.outputs) {
      count = checker_.check(*arguments_.outputs, Int, "'outputs'");
      sound_ &= count != nullptr;
    }
    return sound_ && arguments_.refused.empty() ? build(wantsAll || arguments_.outputs, count) : nullptr;
  }

private:
  std::string describeArgument(ParameterIndex parameter) const {
    return describeParameter(construction_.op, parameter);
  }

  bool isGiven(std::string_view name) const {
    const std::optional<ParameterIndex> parameter = findParameter(schema_, name);
    return parameter &&
           std::ranges::count(construction_.arguments, *parameter, &Construction::Argument::parameter) != 0;
  }

  const Expr* build(bool wantsAll, const Expr* count) {
    const bool countsItself = isGiven("split") || isGiven("num_outputs");
    const bool hasGraph =
        schema_.op != Op::Unknown &&
        std::ranges::count(schema_.attributes, AttributeKind::Graph, &AttributeSchema::kind) != 0;
    const bool mayCountItself =
        schema_.outputs.back().arity == OperandSchema::Arity::Variadic &&
        (countsItself || hasGraph || construction_.op.any || !construction_.rests.empty());
    if (wantsAll && !count && !mayCountItself && schema_.minOutputs != schema_.maxOutputs)
      return body_.refuse(
          call_.span, concat("cannot tell how many outputs this ", schema_.name, " has; add 'outputs = n'"));

    if (wantsAll && schema_.maxOutputs == 1 && (!count || count->kind != Expr::Kind::Literal))
      return body_.refuse(call_.span,
                          concat("a list is needed here, but ", schema_.name, " has a single output"));

    const int64_t least = schema_.minOutputs;
    if (count && count->kind == Expr::Kind::Literal) {
      const int64_t wanted = std::get<int64_t>(count->literal);
      if (wanted < 1 || wanted > schema_.maxOutputs)
        return body_.refuse(count->span,
                            concat(schema_.name, " cannot give ", wanted, " outputs: it has ",
                                   wanted < 1 ? "at least 1" : concat("at most ", schema_.maxOutputs)));
      if (wanted < least)
        return body_.refuse(count->span, concat(schema_.name, " has ", least,
                                                " outputs; write '_' for those that are not needed"));
    }
    const bool isSingle = !wantsAll && least <= 1 && !mayCountItself;
    if (!isSingle)
      construction_.outputCount = count ? count : mayCountItself ? nullptr : body_.integer(least, call_.span);
    Expr* expr = body_.make(Expr::Kind::Build, isSingle ? Value : Type::listOf(Value), call_.span);
    expr->construction = std::move(construction_);
    return isSingle || wantsAll
               ? expr
               : body_.apply(Builtin::Index, Value, call_.span, {expr, body_.integer(0, call_.span)});
  }

  void add(ParameterIndex parameter, const Expr* value) {
    value = value ? convertArgument(parameter, value) : nullptr;
    sound_ &= value != nullptr;
    construction_.arguments.push_back({parameter, value});
  }

  const Expr* convertArgument(ParameterIndex parameter, const Expr* value) {
    Type wanted = parameterType(construction_.op, parameter);
    const Type& given = value->type.withoutOptional();
    if (wanted.is(Nothing))
      return body_.refuse(value->span, concat("a rule cannot write ", describeArgument(parameter),
                                              "; '**rest' can hand it on"));
    if (given.is(Nothing) && asInput(schema_, parameter) &&
        asInput(schema_, parameter)->arity == OperandSchema::Arity::Single)
      return body_.refuse(value->span, concat(describeArgument(parameter), " cannot be left out"));

    if (given.is(Value) && !wanted.is(DType) && !wanted.is(String) && !wanted.is(Graph)) return value;
    if (wanted.is(Value) && (given.is(Operand) || isConstantData(given)))
      wanted = replacing(replacing(given, Dim, Int), Nothing, Int);
    const bool isFlag = given.is(Bool) && wanted.is(Int);
    if (value->type.is(Optional)) wanted = Type::optionalOf(wanted);
    return isFlag ? body_.convert(value, wanted) : body_.coerce(value, wanted, describeArgument(parameter));
  }

  /// Gives an operand, or a Spread of them without those that are none.
  const Expr* variadicPart(const Expr* part, const std::string& what) {
    if (!part || construction_.op.any) return part;
    const bool isSpread = part->kind == Expr::Kind::Spread;
    const Type& given = isSpread ? part->type.element() : part->type;
    if (!isSpread && !given.is(Optional)) return body_.asOperand(part, what);

    const Type& operand = given.withoutOptional();
    const Type type = Type::listOf(operand.is(Operand) || isConstantData(operand) ? Operand : Value);
    const Span span = part->span;
    const Expr* list = isSpread ? part->operands[0] : body_.list({part}, span);
    if (operand.is(Nothing))
      list = body_.list({}, span);
    else if (given.is(Optional))
      list = withoutNones(list);
    return body_.make(Expr::Kind::Spread, type, span, {body_.coerce(list, type, what)});
  }

  const Expr* withoutNones(const Expr* list) {
    const Span span = list->span;
    const VariableId operand = body_.declare("operand", list->type.element(), Variable::Role::Loop, span);
    const Expr* element = body_.present(body_.read(operand, span));
    const Expr* isNone = body_.apply(Builtin::IsNone, Bool, span, {body_.read(operand, span)});
    Expr* result = body_.make(Expr::Kind::Comprehension, Type::listOf(element->type), span, {element});
    result->generators.push_back({operand, list, {body_.apply(Builtin::Not, Bool, span, {isNone})}});
    return result;
  }

  void addVariadic(ParameterIndex parameter, const Node* byName) {
    if (!byName && arguments_.variadic.empty()) return;
    const std::string what = describeArgument(parameter);
    std::vector<const Expr*> parts;
    if (byName) {
      const Expr* list = body_.asList(checker_.check(*byName), what);
      parts.push_back(list
                          ? variadicPart(body_.make(Expr::Kind::Spread, list->type, list->span, {list}), what)
                          : nullptr);
    }
    for (const Node* written : arguments_.variadic)
      parts.push_back(
          variadicPart(checker_.checkElement(*written), "an operand of " + std::string(schema_.name)));
    // Among the operands of any operator, a `none` holds the place of an omitted one.
    const Expr* list = construction_.op.any
                           ? listOfOperands(body_, parts, call_.span, what, /*keepsNones=*/true)
                           : body_.list(std::move(parts), call_.span);
    sound_ &= list != nullptr;
    construction_.arguments.push_back({parameter, list});
  }

  const Expr* checkSpread() {
    const Expr* spread = body_.concrete(checker_.checkElement(*arguments_.spread));
    sound_ &= spread != nullptr;
    if (!spread) return nullptr;
    size_t room = 0;
    while (arguments_.spreadFrom + room < schema_.inputs.size() &&
           !arguments_.byParameter[arguments_.spreadFrom + room])
      ++room;
    return body_.requireLength(spread->operands[0], Builtin::LessEqual, room);
  }

  /// What a spread list has for an input: none if it is too short and the input is optional.
  const Expr* elementOf(const Expr* list, ParameterIndex input) {
    const Span span = list->span;
    const Expr* position = body_.integer(input - arguments_.spreadFrom, span);
    const Expr* element = body_.apply(Builtin::Index, list->type.element(), span, {list, position});
    if (schema_.inputs[input].arity == OperandSchema::Arity::Single) return element;
    const Type type = Type::optionalOf(element->type);
    const Expr* exists =
        body_.apply(Builtin::Less, Bool, span, {position, body_.apply(Builtin::Len, Int, span, {list})});
    return body_.make(Expr::Kind::Conditional, type, span,
                      {exists, body_.convert(element, type), body_.convert(body_.literal({}, span), type)});
  }

  void addRest(const Node& name) {
    const Binding* binding = checker_.scope.find(name.name());
    if (binding && binding->variable && body_.variables[*binding->variable].type.withoutOptional().is(Rest)) {
      body_.mention(*binding->variable, name.span);
      body_.facts[*binding->variable].used = true;
      construction_.rests.push_back(*binding->variable);
      return;
    }
    sound_ = false;
    if (const Expr* other = checker_.check(name))
      body_.error(name.span, concat("what follows '**' must be bound by '**' in a pattern, but this is ",
                                    describe(other->type)));
  }

  ExpressionChecker& checker_;
  Body& body_;
  const OpSchema& schema_;
  const Node& call_;
  OperatorArguments arguments_;
  Construction construction_;
  bool sound_ = true;
};

} // namespace

const Expr* checkConstruction(ExpressionChecker& checker, const Operator& op, const Node& call, bool wantsAll,
                              const Expr* count) {
  return ConstructionChecker(checker, op, call).check(wantsAll, count);
}

} // namespace graft::sema

// Calls of built-in functions.
#include "compiler/sema/expressions.h"
#include "compiler/sema/graphs.h"
#include "compiler/sema/lets.h"
#include "compiler/sema/typing.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>

namespace graft::sema {
namespace {

using enum Type::Kind;
using syntax::Node;

Type typeFor(char letter) {
  if (llvm::isUpper(letter)) return Type::listOf(typeFor(llvm::toLower(letter)));
  constexpr Type::Kind kinds[] = {Value, Int, Float, Bool, DType, Dim, String, Graph};
  return kinds[std::string_view("vifbtdsg").find(letter)];
}

class BuiltinCall {
public:
  BuiltinCall(ExpressionChecker& checker, const BuiltinFunction& function, const Node& call)
      : body_(checker.body),
        function_(function),
        span_(call.span),
        what_("an argument of " + quote(function.name)) {
    for (const Node& argument : call.children)
      arguments_.push_back(checker.checkElement(argument));
  }

  const Expr* check() {
    if (llvm::is_contained(arguments_, nullptr)) return nullptr;
    if (!function_.types.empty()) return withFixedTypes();
    switch (function_.builtin) {
    case Builtin::Range: return range();
    case Builtin::Zip: return zip();
    case Builtin::Inline: return inlineGraph();
    case Builtin::IndexOf: return takes(2, 2) ? indexOf() : nullptr;
    case Builtin::Pow: return takes(2, 2) ? power() : nullptr;
    case Builtin::Tensor: return takes(2, 2) ? tensor() : nullptr;
    case Builtin::Min:
    case Builtin::Max:
      if (arguments_.size() > 1 || (!arguments_.empty() && isSpread(arguments_[0])))
        arguments_ = {body_.list(arguments_, span_)};
      break;
    default: break;
    }
    return takes(1, 1) ? withOneArgument(body_.present(arguments_[0])) : nullptr;
  }

private:
  static bool isSpread(const Expr* argument) { return argument && argument->kind == Expr::Kind::Spread; }
  const Expr* give(Type type, std::vector<const Expr*> operands) {
    return body_.apply(function_.builtin, std::move(type), span_, std::move(operands));
  }
  const Expr* listAt(size_t position) { return body_.concrete(body_.asList(arguments_[position], what_)); }

  const Expr* inlineGraph() {
    if (arguments_.empty() || isSpread(arguments_[0]))
      return body_.refuse(span_, "'inline' takes a graph, and then its inputs");
    return give(Type::listOf(Value), {body_.coerce(arguments_[0], Graph, "the first argument of 'inline'"),
                                      listOfOperands(body_, std::span(arguments_).subspan(1), span_, what_)});
  }

  /// Expands a Spread where the number of arguments is fixed, and checks that number.
  bool takes(size_t least, size_t most) {
    if (const auto spread = llvm::find_if(arguments_, isSpread);
        spread != arguments_.end() && least == most && arguments_.size() <= most) {
      const auto parts =
          unpack(body_, (*spread)->operands[0], most + 1 - arguments_.size(), std::nullopt, (*spread)->span);
      if (!parts) return false;
      arguments_.insert(arguments_.erase(spread), parts->begin(), parts->end());
    }
    const bool hasSpread = llvm::any_of(arguments_, isSpread);
    if (!hasSpread && arguments_.size() >= least && arguments_.size() <= most) return true;
    const std::string expected = least == most      ? counted(least, "argument")
                                 : most == SIZE_MAX ? concat(least, " or more arguments")
                                                    : concat(least, " to ", most, " arguments");
    body_
        .error(span_,
               concat(quote(function_.name), " takes ", expected,
                      hasSpread ? ", written one by one" : concat(", but is given ", arguments_.size())))
        .note({}, concat("its signature is ", function_.name, function_.signature));
    return false;
  }

  const Expr* withFixedTypes() {
    const size_t count = function_.types.size() - 1;
    if (!takes(count, count)) return nullptr;
    Type result = typeFor(function_.types.back());
    if (function_.builtin == Builtin::Scalar && isIntegral(*arguments_[0])) result = Int;
    for (size_t at = 0; at < count; ++at)
      arguments_[at] = body_.coerce(arguments_[at], typeFor(function_.types[at]), what_);
    return give(result, arguments_);
  }

  bool isIntegral(const Expr& value) const {
    if (value.kind == Expr::Kind::Builtin && value.builtin == Builtin::Index)
      return isIntegral(*value.operands[0]);
    return value.kind == Expr::Kind::Variable && body_.facts[value.variable].integral;
  }

  const Expr* withOneArgument(const Expr* argument) {
    if (!argument) return nullptr;
    const Type& type = argument->type;
    switch (function_.builtin) {
    case Builtin::IsStatic:
    case Builtin::Computed:
      return give(function_.builtin == Builtin::Computed ? Value : Bool,
                  {body_.coerce(argument, type.is(List) || type.is(Tuple) ? Type::listOf(Dim) : Dim, what_)});
    case Builtin::Abs: {
      const Type number = type.is(Float) ? Float : Int;
      return give(number, {body_.coerce(argument, number, what_)});
    }
    case Builtin::Truncate:
      if (function_.name == "float") return body_.coerce(argument, Float, what_);
      if (type.is(Float)) return give(Int, {argument});
      return type.is(Bool) ? body_.convert(argument, Int) : body_.coerce(argument, Int, what_);
    case Builtin::Min:
    case Builtin::Max:
    case Builtin::Sum:
      if (!type.is(Value) || !body_.seesData) return withOneList(listAt(0));
      return withOneList(body_.apply(Builtin::Floats, Type::listOf(Float), argument->span, {argument}));
    default: return withOneList(listAt(0));
    }
  }

  const Expr* withOneList(const Expr* list) {
    if (!list) return nullptr;
    const Type& element = list->type.element();
    if (function_.builtin == Builtin::Len) return give(Int, {list});
    if (function_.builtin == Builtin::Reversed) return give(list->type, {list});
    if (function_.builtin == Builtin::Enumerate)
      return give(Type::listOf(Type::tupleOf({Int, element})), {list});
    if (function_.builtin == Builtin::Sum && element.is(Bool))
      return give(Int, {body_.convert(list, Type::listOf(Int))});

    const bool sorts = function_.builtin == Builtin::Sorted;
    const Type& given = element.withoutOptional();
    const Type number = given.is(Float) || (given.is(Dim) && !sorts) ? given : Int;
    return give(sorts ? Type::listOf(number) : number, {body_.coerce(list, Type::listOf(number), what_)});
  }

  const Expr* range() {
    if (!takes(1, 3)) return nullptr;
    if (arguments_.size() == 1) arguments_.insert(arguments_.begin(), body_.integer(0, span_));
    if (arguments_.size() == 2) arguments_.push_back(body_.integer(1, span_));
    for (const Expr*& argument : arguments_)
      argument = body_.coerce(argument, Int, what_);
    return give(Type::listOf(Int), arguments_);
  }

  const Expr* power() {
    const bool isReal =
        llvm::any_of(arguments_, [](const Expr* each) { return mentions(each->type, Float); });
    const Type number = isReal ? Float : Int;
    return give(number,
                {body_.coerce(arguments_[0], number, what_), body_.coerce(arguments_[1], number, what_)});
  }

  const Expr* zip() {
    if (!takes(2, SIZE_MAX)) return nullptr;
    std::vector<Type> fields;
    for (size_t at = 0; at < arguments_.size(); ++at) {
      arguments_[at] = listAt(at);
      if (arguments_[at]) fields.push_back(arguments_[at]->type.element());
    }
    return give(Type::listOf(Type::tupleOf(std::move(fields))), arguments_);
  }

  const Expr* indexOf() {
    const Expr* list = body_.asList(arguments_[0], what_);
    const std::optional<Type> type =
        list ? comparedType(body_, list->type.element(), arguments_[1]->type, span_) : std::nullopt;
    return type ? give(Int, {body_.convert(list, Type::listOf(*type)), body_.convert(arguments_[1], *type)})
                : nullptr;
  }

  const Expr* tensor() {
    const Expr* numbers = body_.concrete(body_.present(arguments_[0]));
    if (!isConstantData(numbers->type))
      return body_.refuse(
          numbers->span,
          concat("'tensor' takes a number or a flat list of numbers, but this is ", describe(numbers->type)));
    return give(Value, {body_.convert(numbers, replacing(numbers->type, Dim, Int)),
                        body_.coerce(arguments_[1], DType, what_)});
  }

  Body& body_;
  const BuiltinFunction& function_;
  Span span_;
  std::string what_;
  std::vector<const Expr*> arguments_;
};

} // namespace

const Expr* checkBuiltinCall(ExpressionChecker& checker, const BuiltinFunction& function, const Node& call) {
  return BuiltinCall(checker, function, call).check();
}

} // namespace graft::sema

// The built-ins that read values and types, and those that do not evaluate all their operands.
#include "graft/detail/builtins.h"

#include "compiler/check/prove/evaluator.h"
#include "graft/model.h"
#include "runtime/match/attempt.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>

namespace graft::check::prove {
namespace {

using Kind = Item::Kind;
using sema::Builtin;
using sema::Expr;

bool makesPaths(const Expr& expr) {
  return expr.type.is(sema::Type::Kind::DType) || expr.kind == Expr::Kind::Call ||
         llvm::any_of(expr.operands, [](const Expr* operand) { return makesPaths(*operand); });
}

/// Nothing can be read from a new node that may not run.
Array& wellFormed(World& world, Array& value) {
  if (value.isIllFormed || !world.proves(value.runs))
    throw Unsupported{"it reads a new value that is not shown to be well formed"};
  return value;
}

Item itemOf(match::Datum datum) {
  switch (datum.kind()) {
  case match::Datum::Kind::Bool: return truth(datum.isTrue());
  case match::Datum::Kind::Int: return Term(datum.integer());
  case match::Datum::Kind::Float: return Item::of(datum.real());
  case match::Datum::Kind::String: return Item::of(std::string(datum.text()));
  case match::Datum::Kind::DType: return OpenType(datum.elementType());
  case match::Datum::Kind::List: {
    Items items;
    for (const match::Datum each : datum.items())
      items.push_back(itemOf(each));
    return items;
  }
  default: return {};
  }
}

Item param(const match::ParamValues& values, const Items& operands) {
  Model scratch;
  match::setParams(scratch, values);
  match::Attempt attempt(scratch);
  const auto word = [&](size_t at) { return match::Datum(std::string_view(*textOf(operands[at].term))); };
  return itemOf(match::builtin::param(attempt, {word(0), word(1), word(2)}));
}

Term opsetIn(sema::OpsetSet opsets) {
  return symbol("opset", Sort::Integer,
                {std::countr_zero(opsets.bits), int64_t{63} - std::countl_zero(opsets.bits)});
}

/// The number that `condition` says `element` is, if it does.
std::optional<Term> solvedFor(Term element, Term condition) {
  if (!condition.is(Term::Kind::IsZero)) return std::nullopt;
  for (const Term rest : {element - condition[0], element + condition[0]})
    if (!rest.contains(element) && rest->foldDepth == 0) return rest;
  return std::nullopt;
}

} // namespace

Item Evaluator::builtin(const Expr& expr) {
  if (std::optional<Item> result = lazyBuiltin(expr)) return *result;
  const Items operands = evaluateAll(expr.operands);
  if (std::optional<Item> result = numberBuiltin(world_, expr.builtin, operands)) return *result;
  if (std::optional<Item> result = listBuiltin(world_, expr.builtin, operands)) return *result;
  if (llvm::any_of(operands, [](const Item& operand) { return operand.isUnknown(); })) return {};
  switch (expr.builtin) {
  case Builtin::Equal: return areEqual(world_, operands[0], operands[1]);
  case Builtin::NotEqual: {
    const Item same = areEqual(world_, operands[0], operands[1]);
    return same.isUnknown() ? same : !same.term;
  }
  case Builtin::Not: return !operands[0].term;
  case Builtin::IsNone: return truth(operands[0].is(Kind::None));
  case Builtin::IsStatic: return world_.fresh(Sort::Bool);
  case Builtin::Opset: return opsetIn(scene_.setting.opsets);
  case Builtin::Param: return param(scene_.setting.params, operands);
  case Builtin::Fold: return operands[0];
  case Builtin::Computed:
  case Builtin::Tensor: {
    Array* made =
        constantOf(world_, operands[0], operands.size() > 1 ? *operands[1].type : ElementType::Int64);
    if (made && expr.builtin == Builtin::Computed) made->isConstant = world_.fresh(Sort::Bool);
    return made ? *made : Item();
  }
  default:
    return operands[0].is(Kind::Type) ? typeBuiltin(expr.builtin, operands) : valueBuiltin(expr, operands);
  }
}

std::optional<Item> Evaluator::lazyBuiltin(const Expr& expr) {
  switch (expr.builtin) {
  case Builtin::And:
  case Builtin::Or: {
    const bool decisive = expr.builtin == Builtin::Or;
    const Item first = evaluate(*expr.operands[0]);
    if (first.is(Kind::Bool) && world_.simplify(first.term) == truth(decisive)) return truth(decisive);
    return decide(world_, Items{first, evaluate(*expr.operands[1])}, decisive);
  }
  case Builtin::Coalesce: {
    const Item first = evaluate(*expr.operands[0]);
    return first.is(Kind::None) ? evaluate(*expr.operands[1]) : first;
  }
  case Builtin::Proven: {
    // This way there are paths only for the answer yes.
    if (makesPaths(*expr.operands[0])) return truth(isProven(*expr.operands[0]));
    const Item holds = evaluate(*expr.operands[0]);
    return holds.is(Kind::Bool) ? holds.term && world_.fresh(Sort::Bool) : truth(false);
  }
  case Builtin::All: return allElements(*expr.operands[0]);
  case Builtin::Min:
  case Builtin::Max: return extremeElement(*expr.operands[0], expr.builtin == Builtin::Min);
  default: return comparedWidth(expr);
  }
}

/// `bit_width(T) > 16` takes two paths, and not one for each width.
std::optional<Item> Evaluator::comparedWidth(const Expr& comparison) {
  using enum Builtin;
  if (!llvm::is_contained({Equal, Less, LessEqual, Greater, GreaterEqual}, comparison.builtin) ||
      !isCallOf(*comparison.operands[0], {BitWidth}) || comparison.operands[1]->kind != Expr::Kind::Literal)
    return std::nullopt;
  const Item type = evaluate(*comparison.operands[0]->operands[0]), bound = evaluate(*comparison.operands[1]);
  if (!type.is(Kind::Type) || type.type->isIn(world_, only(ElementType::String))) return Item();
  return truth(
      type.type->isIn(world_, typesWhere([&](ElementType each) {
                        const Term width = bitWidth(each);
                        if (comparison.builtin == Equal) return width == bound.term;
                        return numberBuiltin(world_, comparison.builtin, {width, bound})->term.isTrue();
                      })));
}

Item Evaluator::typeBuiltin(Builtin builtin, const Items& operands) {
  const OpenType& type = *operands[0].type;
  const auto isOne = [&](const OpenType& asked, FunctionRef<bool(ElementType)> holds) {
    return truth(asked.isIn(world_, typesWhere(holds)));
  };
  switch (builtin) {
  case Builtin::IsFloat: return truth(type.isIn(world_, floatTypes()));
  case Builtin::IsInteger: return truth(type.isIn(world_, integerTypes()));
  case Builtin::IsSigned:
    return isOne(type, [](ElementType each) {
      return isSignedInteger(each) || (isFloat(each) && each != ElementType::Float8E8M0);
    });
  case Builtin::Lossless:
    return isOne(*operands[1].type,
                 [from = type.decided(world_)](ElementType to) { return isLosslessCast(from, to); });
  default: {
    const unsigned width = bitWidth(type.decided(world_));
    return width == 0 ? Item() : Term(width);
  }
  }
}

Item Evaluator::valueBuiltin(const Expr& expr, const Items& operands) {
  const Item& subject = operands[expr.builtin == Builtin::Axis ? 1 : 0];
  const auto unsupported = [&] {
    return Unsupported{concat("proofs do not follow ", quote(expr.span.text()))};
  };
  if (!subject.is(Kind::Value)) throw unsupported();
  Array& value = *subject.array;
  if (expr.builtin == Builtin::IsConst) return value.isConstant;
  wellFormed(world_, value);
  switch (expr.builtin) {
  case Builtin::DType: return value.items ? Item() : value.type;
  case Builtin::Shape: return scene_.shapes.try_emplace(&value, Item::listOf(value.dims())).first->second;
  case Builtin::Rank: return Term(value.rank());
  case Builtin::Numel: return value.count();
  case Builtin::Axis:
    return world_.branch(isPosition(operands[0].term, value.rank()))
               ? fromFront(operands[0].term, value.rank())
               : Item();
  case Builtin::Scalar:
    if (!isReadable(expr.builtin, value) || !world_.branch(equal(value.count(), 1))) return {};
    return value.at(Terms(value.rank(), 0));
  case Builtin::Ints:
  case Builtin::Floats:
  case Builtin::Dims: return elementsOf(expr.builtin, value);
  default: throw unsupported();
  }
}

bool Evaluator::isReadable(Builtin reader, Array& value) {
  if (!seesData) scene_.read.push_back(&value);
  if (!value.type.isIn(world_, floatTypes()))
    return value.type.isIn(world_, integerTypes() | only(ElementType::Bool));
  world_.usesReals = true;
  return reader == Builtin::Floats || reader == Builtin::Scalar;
}

Item Evaluator::elementsOf(Builtin reader, Array& value) {
  if (!isReadable(reader, value)) return {};
  Items items;
  for (const Term element : value.flat())
    items.emplace_back(element).isFloat = reader == Builtin::Floats;
  return items;
}

/// The value whose elements `list` is, if their number is not known.
Array* Evaluator::manyElements(const Expr& list) {
  if (!isCallOf(list, {Builtin::Ints, Builtin::Floats})) return nullptr;
  if (list.operands[0]->kind != Expr::Kind::Variable) return nullptr;
  const Item value = evaluate(*list.operands[0]);
  if (!value.is(Kind::Value) || wellFormed(world_, *value.array).count().toInteger()) return nullptr;
  return isReadable(list.builtin, *value.array) ? value.array : nullptr;
}

/// `all([e for element in floats(v)])` becomes a fact about each element of `v`, however many there are.
std::optional<Item> Evaluator::allElements(const Expr& list) {
  if (list.kind != Expr::Kind::Comprehension || list.generators.size() != 1 ||
      !list.generators[0].conditions.empty())
    return std::nullopt;
  Array* value = manyElements(*list.generators[0].list);
  if (!value) return std::nullopt;
  if (world_.choose(2) == 1) return truth(false);

  const Term element = world_.fresh(value->type.isSurely(floatTypes()) ? Sort::Real : Sort::Integer);
  variables[list.generators[0].variable] = element;
  const size_t premises = world_.premises().size(), unknowns = world_.unknownCount();
  const Item holds = evaluate(*list.operands[0]);
  const auto isAboutElement = [&](Term premise) { return premise.contains(element); };
  // What was found for one case of one element says nothing of the others.
  if (!holds.is(Kind::Bool) || world_.unknownCount() != unknowns ||
      llvm::any_of(llvm::drop_begin(world_.premises(), premises), isAboutElement))
    return truth(true);
  if (const std::optional<Term> number = solvedFor(element, holds.term)) {
    value->name.clear();
    value->broadcastElements = nullptr;
    value->flatElements = nullptr;
    value->elements = [number](const Terms&) { return *number; };
  } else {
    value->assumeOfEach([element, fact = holds.term](Term each) { return replaced(fact, element, each); });
  }
  return truth(true);
}

/// Some bound of the elements.
std::optional<Item> Evaluator::extremeElement(const Expr& list, bool isLeast) {
  Array* value = manyElements(list);
  if (!value) return std::nullopt;
  const Term bound = world_.fresh(value->type.isSurely(floatTypes()) ? Sort::Real : Sort::Integer);
  value->assumeOfEach([=](Term each) { return isLeast ? bound <= each : each <= bound; });
  return bound;
}

} // namespace graft::check::prove

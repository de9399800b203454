#include "compiler/check/prove/evaluator.h"

#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check::prove {
namespace {

using Kind = Item::Kind;
using TypeKind = sema::Type::Kind;
using sema::Builtin;
using sema::Expr;

bool isScalar(const sema::Type& type) {
  return type.is(TypeKind::Int) || type.is(TypeKind::Dim) || type.is(TypeKind::Float) ||
         type.is(TypeKind::Bool);
}

Item withNumbers(const Item& item, const plan::Conversion& conversion) {
  if (item.is(Kind::List)) {
    Items items;
    for (const Item& each : item.items())
      items.push_back(withNumbers(each, conversion));
    return items;
  }
  if (!item.is(Kind::Bool) && !item.is(Kind::Number)) return item;
  Item number = item.number();
  number.isFloat = conversion.toFloat;
  return number;
}

Item converted(const Expr& expr, const Item& item) {
  const plan::Conversion conversion = plan::conversionOf(expr);
  if (conversion.required && item.is(Kind::None)) return {};
  return conversion.toInt || conversion.toFloat ? withNumbers(item, conversion) : item;
}

} // namespace

std::string reshaperKey(const sema::Function& function) {
  if (function.isNative() || plan::signatureOf(function) != "(value, [dim]) -> value") return "";
  return concat(function.span.place(), ' ', function.span.text());
}

Item Evaluator::evaluate(const Expr& expr) {
  if (!expr.type.is(TypeKind::Bool)) {
    Item item = evaluateKind(expr);
    item.isFloat = item.isFloat || expr.type.is(TypeKind::Float);
    return item;
  }
  if (saysNothing(scene_.setting, expr, declared_)) return world_.fresh(Sort::Bool);
  try {
    return evaluateKind(expr);
  } catch (const Unsupported&) {
    return world_.fresh(Sort::Bool);
  }
}

void Evaluator::assume(const Expr& guard) {
  if (saysNothing(scene_.setting, guard, declared_)) return;
  const Item truth = evaluate(guard);
  if (!truth.is(Kind::Bool) || world_.proves(!truth.term)) throw DeadEnd{};
  world_.assume(truth.term);
}

Item Evaluator::evaluateKind(const Expr& expr) {
  switch (expr.kind) {
  case Expr::Kind::Literal: return Item::of(expr.literal);
  case Expr::Kind::Unknown: return {};
  case Expr::Kind::Variable: return variable(expr.variable);
  case Expr::Kind::List:
  case Expr::Kind::Tuple: return list(expr);
  case Expr::Kind::Spread: return evaluate(*expr.operands[0]);
  case Expr::Kind::Field: {
    const Item tuple = evaluate(*expr.operands[0]);
    return expr.field < tuple.items().size() ? tuple.items()[expr.field] : Item();
  }
  case Expr::Kind::Accumulation: variables[expr.variable] = evaluate(*expr.operands[1]); [[fallthrough]];
  case Expr::Kind::Comprehension: {
    Items items;
    return generate(expr, 0, items) ? Item(std::move(items)) : Item();
  }
  case Expr::Kind::Conditional: return conditional(expr);
  case Expr::Kind::Convert: return converted(expr, evaluate(*expr.operands[0]));
  case Expr::Kind::Builtin: return builtin(expr);
  case Expr::Kind::Call: return call(*expr.function, evaluateAll(expr.operands));
  case Expr::Kind::Build: return build(expr);
  case Expr::Kind::Graph: break;
  }
  throw Unsupported{"it builds a subgraph"};
}

Items Evaluator::evaluateAll(std::span<const Expr* const> exprs) {
  Items items;
  for (const Expr* expr : exprs)
    items.push_back(evaluate(*expr));
  return items;
}

Item Evaluator::variable(sema::VariableId id) {
  if (!variables[id] && declared_[id].definition) variables[id] = evaluate(*declared_[id].definition);
  return variables[id].value_or(Kind::None);
}

Item Evaluator::list(const Expr& expr) {
  Items items;
  for (const Expr* operand : expr.operands) {
    const Item item = evaluate(*operand);
    if (operand->kind != Expr::Kind::Spread)
      items.push_back(item);
    else if (item.is(Kind::List))
      llvm::append_range(items, item.items());
    else
      return {};
  }
  return items;
}

bool Evaluator::generate(const Expr& expr, size_t level, Items& items) {
  if (level == expr.generators.size()) {
    items.push_back(evaluate(*expr.operands[0]));
    if (expr.kind == Expr::Kind::Accumulation) variables[expr.variable] = items.back();
    return true;
  }
  const sema::Generator& generator = expr.generators[level];
  const Item list = evaluate(*generator.list);
  for (const Item& item : list.items()) {
    variables[generator.variable] = item;
    std::optional<bool> isKept = true;
    for (const Expr* condition : generator.conditions)
      if (isKept == true) isKept = holds(*condition);
    if (!isKept || (*isKept && !generate(expr, level + 1, items))) return false;
  }
  return list.is(Kind::List);
}

/// `proven(e)` may be false of something true, so one path learns nothing.
bool Evaluator::isProven(const Expr& condition) {
  if (world_.choose(2) == 1) return false;
  assume(condition);
  return true;
}

std::optional<bool> Evaluator::holds(const Expr& condition) {
  if (condition.kind == Expr::Kind::Builtin && condition.builtin == Builtin::Proven)
    return isProven(*condition.operands[0]);
  if (condition.kind == Expr::Kind::Builtin && condition.builtin == Builtin::Not) {
    const std::optional<bool> opposite = holds(*condition.operands[0]);
    return opposite ? std::optional(!*opposite) : std::nullopt;
  }
  const Item truth = evaluate(condition);
  return truth.is(Kind::Bool) ? std::optional(world_.branch(truth.term)) : std::nullopt;
}

Item Evaluator::conditional(const Expr& expr) {
  if (!isScalar(expr.type)) {
    const std::optional<bool> isFirst = holds(*expr.operands[0]);
    return isFirst ? evaluate(*expr.operands[*isFirst ? 1 : 2]) : Item();
  }
  // A choice between numbers needs no path of its own.
  const Item truth = evaluate(*expr.operands[0]);
  if (!truth.is(Kind::Bool)) return {};
  const Term condition = world_.simplify(truth.term);
  if (condition.is(Term::Kind::Truth)) return evaluate(*expr.operands[condition.isTrue() ? 1 : 2]);
  const Item first = evaluate(*expr.operands[1]), second = evaluate(*expr.operands[2]);
  if (first.kind != second.kind || first.isUnknown()) return world_.branch(condition) ? first : second;
  return choice(condition, first.term, second.term);
}

std::optional<Item> Evaluator::reshapedBy(const sema::Function& function, const Items& arguments) {
  if (arguments.size() != 2 || !arguments[0].is(Kind::Value) || side_ == Call::Side::Original)
    return std::nullopt;
  const std::optional<Terms> dims = arguments[1].numbers();
  const auto proved =
      dims ? scene_.setting.reshapers.find(reshaperKey(function)) : scene_.setting.reshapers.end();
  Array& x = *arguments[0].array;
  if (proved == scene_.setting.reshapers.end() || x.isIllFormed) return std::nullopt;
  if (std::cmp_greater(std::max(x.rank(), dims->size()), proved->second)) return std::nullopt;
  Array& result = world_.reshaped(x, *dims);
  result.granted = x.granted;
  result.runs = x.runs && equal(x.count(), productOf(*dims));
  for (const Term size : *dims)
    result.runs = result.runs && size >= 0;
  return result;
}

Item Evaluator::call(const sema::Function& function, Items arguments) {
  if (function.isNative()) throw Unsupported{concat("it calls the native function ", quote(function.name))};
  if (const std::optional<Item> reshaped = reshapedBy(function, arguments)) return *reshaped;
  std::vector<const void*> key{&function};
  for (const Item& argument : arguments)
    key.push_back(argument.list ? static_cast<const void*>(argument.list.get()) : argument.array);
  const bool isRemembered = !llvm::is_contained(key, nullptr) && side_ == Call::Side::New && !seesData;
  if (const auto made = scene_.calls.find(key); isRemembered && made != scene_.calls.end())
    return made->second.second;

  Evaluator inner(scene_, function.variables, side_);
  inner.seesData = seesData;
  llvm::copy(arguments, inner.variables.begin());
  Item result = inner.evaluate(*function.body);
  if (isRemembered) scene_.calls[std::move(key)] = {std::move(arguments), result};
  return result;
}

} // namespace graft::check::prove

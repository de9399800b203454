#include "compiler/interpret/evaluator.h"

#include "runtime/match/attempt.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::interpret {

using match::Datums;
using sema::Expr;

std::vector<Diagnostic> Linkage::add(const sema::Program& program, const Natives& natives) {
  for (const sema::DeclaredOperator* declared : program.operators) {
    const auto body = [](match::Match& match, const match::DeclaredOperator& self, Datums parameters) {
      const auto& declaration = static_cast<const Declaration&>(self);
      return declaration.linkage->call(match, *declaration.source->body, parameters);
    };
    const auto shapes = [](match::Match& match, const match::DeclaredOperator& self, Datums parameters) {
      const auto& declaration = static_cast<const Declaration&>(self);
      return declaration.linkage->call(match, *declaration.source->shapes, parameters);
    };
    declarations_.push_back(
        {{&declared->schema, declared->body ? +body : nullptr, declared->shapes ? +shapes : nullptr},
         this,
         declared});
    operators_[declared] = &declarations_.back();
  }

  std::vector<Diagnostic> errors;
  for (const sema::Function* function : plan::functionsUsedBy(program)) {
    if (!function->isNative()) continue;
    const Natives::Entry* entry = natives.find(function->name);
    const std::string signature = plan::signatureOf(*function);
    if (entry && entry->signature == signature) {
      natives_[function] = *entry;
      continue;
    }
    const std::string problem =
        entry ? concat("is declared ", signature, ", but supplied as ", entry->signature)
              : "is not supplied; load the plugin that defines it with --plugin";
    errors.push_back({Severity::Error, function->span.place(),
                      concat("native function ", quote(function->name), " ", problem),
                      function->span.excerpt()});
  }
  return errors;
}

const match::DeclaredOperator& Linkage::declarationOf(const sema::DeclaredOperator& declared) const {
  return *operators_.lookup(&declared);
}

match::Operator Linkage::operatorOf(const sema::Operator& op) const {
  return op.declared ? match::Operator(declarationOf(*op.declared)) : match::Operator(*op.schema);
}

Datum Linkage::call(match::Match& match, const sema::Function& function, Datums arguments) const {
  if (function.isNative()) {
    const auto native = natives_.find(&function);
    if (native == natives_.end()) return Datum::unknown();
    return match::catching(match, function.name, [&] { return native->second.call(match, arguments); });
  }
  if (function.callCount != 0 && !match.spendCall()) return Datum::unknown();
  Evaluator evaluator(match, *this, function.variables);
  for (unsigned parameter = 0; parameter < function.parameterCount; ++parameter)
    evaluator[parameter] = arguments[parameter];
  return evaluator.evaluate(*function.body);
}

Datum datumOf(const sema::Literal& literal) {
  if (const auto* number = std::get_if<int64_t>(&literal)) return *number;
  if (const auto* number = std::get_if<double>(&literal)) return *number;
  if (const auto* truth = std::get_if<bool>(&literal)) return *truth;
  if (const auto* type = std::get_if<ElementType>(&literal)) return *type;
  if (const auto* text = std::get_if<std::string>(&literal)) return std::string_view(*text);
  return Datum::none();
}

Datum Evaluator::evaluate(const Expr& expression) {
  const std::vector<const Expr*>& operands = expression.operands;
  switch (expression.kind) {
  case Expr::Kind::Literal: return datumOf(expression.literal);
  case Expr::Kind::Unknown: return Datum::unknown();
  case Expr::Kind::Variable: return variable(expression.variable);
  case Expr::Kind::List:
  case Expr::Kind::Tuple: return list(expression);
  case Expr::Kind::Spread: return evaluate(*operands[0]);
  case Expr::Kind::Field:
    return match::builtin::index(match_, {evaluate(*operands[0]), int64_t{expression.field}});
  case Expr::Kind::Accumulation: registers_[expression.variable] = evaluate(*operands[1]); [[fallthrough]];
  case Expr::Kind::Comprehension: {
    match::ListBuilder items(match_);
    generate(expression, 0, items);
    return items.finish();
  }
  case Expr::Kind::Conditional:
    return match::builtin::choose(
        evaluate(*operands[0]), [&] { return evaluate(*operands[1]); },
        [&] { return evaluate(*operands[2]); });
  case Expr::Kind::Convert: return convert(expression, evaluate(*operands[0]));
  case Expr::Kind::Builtin: return convert(expression, builtin(expression));
  case Expr::Kind::Call: return linkage_.call(match_, *expression.function, Datums(evaluateAll(operands)));
  case Expr::Kind::Build: return build(expression);
  case Expr::Kind::Graph: return graph(expression);
  }
  return Datum::unknown();
}

Evaluator::Operands Evaluator::evaluateAll(std::span<const Expr* const> expressions) {
  Operands results;
  for (const Expr* expression : expressions)
    results.push_back(evaluate(*expression));
  return results;
}

Datum Evaluator::variable(sema::VariableId id) {
  if (variables_[id].definition && registers_[id].isUnbound()) {
    const Datum result = evaluate(*variables_[id].definition);
    registers_[id] = result.isNone() ? Datum::none() : result;
  }
  return registers_[id];
}

Datum Evaluator::list(const Expr& expression) {
  const auto isSpread = [](const Expr* item) { return item->kind == Expr::Kind::Spread; };
  Operands items = evaluateAll(expression.operands);
  if (std::ranges::none_of(expression.operands, isSpread)) return match::builtin::list(match_, Datums(items));
  for (size_t index = 0; index < items.size(); ++index)
    if (!isSpread(expression.operands[index])) items[index] = match::builtin::list(match_, {items[index]});
  return match::builtin::concat(match_, Datums(items));
}

void Evaluator::generate(const Expr& comprehension, size_t level, match::ListBuilder& items) {
  if (level == comprehension.generators.size()) {
    const Datum item = evaluate(*comprehension.operands[0]);
    if (comprehension.kind == Expr::Kind::Accumulation) registers_[comprehension.variable] = item;
    return items.add(item);
  }
  const sema::Generator& generator = comprehension.generators[level];
  const auto holds = [&](const Expr* condition) { return items.keeps(evaluate(*condition)); };
  for (const Datum item : items.over(evaluate(*generator.list))) {
    registers_[generator.variable] = item;
    if (std::ranges::all_of(generator.conditions, holds)) generate(comprehension, level + 1, items);
  }
}

Datum Evaluator::convert(const Expr& expression, Datum result) {
  const plan::Conversion conversion = plan::conversionOf(expression);
  if (conversion.required) result = match::builtin::required(match_, {result});
  if (conversion.toInt) result = match::builtin::toInt(match_, {result});
  if (conversion.toFloat) result = match::builtin::toFloat(match_, {result});
  return result;
}

Datum Evaluator::builtin(const Expr& expression) {
  const auto second = [&] { return evaluate(*expression.operands[1]); };
  match::builtin::Function* function = nullptr;
  switch (expression.builtin) {
  case sema::Builtin::And: return match::builtin::both(evaluate(*expression.operands[0]), second);
  case sema::Builtin::Or: return match::builtin::either(evaluate(*expression.operands[0]), second);
  case sema::Builtin::Coalesce: return match::builtin::orElse(evaluate(*expression.operands[0]), second);
#define GRAFT_BUILTIN(name, implementation)                                                                  \
  case sema::Builtin::name: function = match::builtin::implementation; break;
#include "compiler/plan/builtins.def"
  }
  return function(match_, Datums(evaluateAll(expression.operands)));
}

Datum Evaluator::graph(const Expr& expression) {
  struct Context {
    const Expr* expression;
    const Linkage* linkage;
    std::span<const sema::Variable> variables;
  };
  const auto body = [](match::Match& match, const match::GraphClosure& self, Datums inputs) {
    const auto& [graph, linkage, variables] = *static_cast<const Context*>(self.context);
    Evaluator inner(match, *linkage, variables);
    for (const auto [id, datum] : llvm::zip(graph->subgraph.captures, self.captures))
      inner[id] = datum;
    for (const auto [id, datum] : llvm::zip(graph->subgraph.inputs, inputs))
      inner[id] = datum;
    return inner.evaluate(*graph->operands[0]);
  };
  const sema::Subgraph& subgraph = expression.subgraph;
  Operands captures;
  for (const sema::VariableId id : subgraph.captures)
    captures.push_back(variable(id));
  const Context context{&expression, &linkage_, variables_};
  return match_.graph({body, static_cast<unsigned>(subgraph.inputs.size()), subgraph.run, Datums(captures),
                       match::Attempt::of(match_).copy<Context>({&context, 1}).data()});
}

Datum Evaluator::build(const Expr& expression) {
  const sema::Construction& call = expression.construction;
  llvm::SmallVector<match::Named, 8> arguments;
  for (const auto& [parameter, value] : call.arguments)
    arguments.push_back({parameterName(*call.op.schema, parameter), evaluate(*value)});
  for (const sema::VariableId rest : call.rests)
    arguments.push_back({match::handedOn, variable(rest)});
  if (call.outputCount) arguments.push_back({match::outputCount, evaluate(*call.outputCount)});

  if (call.op.any) return match_.buildLike(variable(*call.op.any), match::Items<match::Named>(arguments));

  const Expr* target = targets_ ? targets_->lookup(&expression) : nullptr;
  const Datum replaced = target ? evaluate(*target) : Datum();
  const match::Operator op = linkage_.operatorOf(call.op);
  const match::Items<match::Named> named(arguments);
  return expression.type.is(sema::Type::Kind::List) ? match_.buildAll(op, named, replaced)
                                                    : match_.build(op, named, replaced);
}

} // namespace graft::interpret

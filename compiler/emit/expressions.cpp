#include "compiler/emit/expressions.h"

#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

namespace graft::emit {
namespace {

using sema::Expr;

std::string applyBuiltin(std::string_view function, std::string_view operands) {
  return concat("builtin::", function, "(match, {", operands, "})");
}

std::string convert(const Expr& expression, std::string text) {
  const plan::Conversion conversion = plan::conversionOf(expression);
  if (conversion.required) text = applyBuiltin("required", text);
  if (conversion.toInt) text = applyBuiltin("toInt", text);
  if (conversion.toFloat) text = applyBuiltin("toFloat", text);
  return text;
}

bool isSpread(const Expr* item) { return item->kind == Expr::Kind::Spread; }

/// Whether it only hands on what its operands give.
bool isPlumbing(const Expr& expression) {
  using enum Expr::Kind;
  return llvm::is_contained({Variable, List, Tuple, Spread, Field, Convert}, expression.kind) ||
         (expression.kind == Builtin && expression.builtin == sema::Builtin::Index);
}

std::string stepNameOf(const Expr& expression) {
  switch (expression.kind) {
  case Expr::Kind::Build:
    return expression.construction.op.any
               ? "rebuilt"
               : llvm::convertToSnakeFromCamelCase(llvm::StringRef(expression.construction.op.schema->name));
  case Expr::Kind::Call: return expression.function->name;
  case Expr::Kind::Builtin: return std::string(plan::functionNameOf(expression.builtin));
  case Expr::Kind::Conditional: return "chosen";
  case Expr::Kind::Graph: return "graph";
  default: return "each";
  }
}

} // namespace

class ExpressionWriter::Block {
public:
  explicit Block(ExpressionWriter& writer) : outer_(writer.code_, &code), lets_(writer.pendingLets_, {}) {}

  Code code;

private:
  llvm::SaveAndRestore<Code*> outer_;
  llvm::SaveAndRestore<std::vector<sema::VariableId>> lets_;
};

std::string Globals::operatorFor(const sema::Operator& op) const {
  const OpSchema& schema = *op.schema;
  if (op.declared) return operators.lookup(op.declared);
  if (schema.op != Op::Unknown) return concat("{", enumeratorOf(schema.op), ", ", schema.sinceVersion, "}");
  return concat("*findSchema(", stringLiteral(schema.domain), ", ", stringLiteral(schema.name), ", ",
                schema.sinceVersion, ")");
}

ExpressionWriter::ExpressionWriter(Code& code, const Globals& globals,
                                   std::span<const sema::Variable> variables, Names& names,
                                   const plan::ResultTargets* targets)
    : code_(&code), globals_(globals), variables_(variables), names_(names), targets_(targets) {
  for (const sema::Variable& variable : variables)
    variableNames_.push_back(names.take(variable.name));
}

bool ExpressionWriter::hasSteps(const Expr& expression, std::span<const sema::Variable> variables) {
  if (const auto known = hasSteps_.find(&expression); known != hasSteps_.end()) return known->second;
  const sema::Function* function = expression.kind == Expr::Kind::Call ? expression.function : nullptr;
  const Expr* definition =
      expression.kind == Expr::Kind::Variable ? variables[expression.variable].definition : nullptr;
  const bool has =
      expression.kind == Expr::Kind::Build || expression.kind == Expr::Kind::Graph ||
      (expression.kind == Expr::Kind::Builtin &&
       llvm::is_contained({sema::Builtin::Inline, sema::Builtin::Fold, sema::Builtin::Computed},
                          expression.builtin)) ||
      (function && (function->isNative() || hasSteps(*function->body, function->variables))) ||
      (definition && hasSteps(*definition, variables)) ||
      llvm::any_of(expression.children(), [&](const Expr* child) { return hasSteps(*child, variables); });
  return hasSteps_[&expression] = has;
}

void ExpressionWriter::statement(const sema::Span& source, std::string_view text) {
  pendingLets_.clear();
  if (source.file) code_->origin(globals_.labels.lookup(source.file), source.file->locate(source.begin).line);
  code_->line(text);
}

std::string ExpressionWriter::write(const Expr& expression) {
  if (isPlumbing(expression) || !hasSteps(expression, variables_)) return spell(expression);
  for (const sema::VariableId let : std::exchange(pendingLets_, {}))
    statement(expression.span, nameOf(let) + "();");
  const std::string text = spell(expression);
  std::string name = names_.take(stepNameOf(expression));
  statement(expression.span, concat("const Datum ", name, " = ", text, ";"));
  return name;
}

std::string ExpressionWriter::spell(const Expr& expression) {
  const std::vector<const Expr*>& operands = expression.operands;
  switch (expression.kind) {
  case Expr::Kind::Literal: return datumLiteral(expression.literal);
  case Expr::Kind::Unknown: return "Datum::unknown()";
  case Expr::Kind::Variable: return read(expression.variable);
  case Expr::Kind::List:
  case Expr::Kind::Tuple: return list(expression);
  case Expr::Kind::Spread: return write(*operands[0]);
  case Expr::Kind::Field: return applyBuiltin("index", concat(write(*operands[0]), ", ", expression.field));
  case Expr::Kind::Accumulation:
  case Expr::Kind::Comprehension: return comprehension(expression);
  case Expr::Kind::Conditional: {
    const std::string condition = write(*operands[0]);
    const std::string ifTrue = later(*operands[1]);
    return concat("builtin::choose(", condition, ", ", ifTrue, ", ", later(*operands[2]), ")");
  }
  case Expr::Kind::Convert: return convert(expression, write(*operands[0]));
  case Expr::Kind::Builtin: return convert(expression, builtin(expression));
  case Expr::Kind::Call: return call(expression);
  case Expr::Kind::Build: return build(expression);
  case Expr::Kind::Graph: return graph(expression);
  }
  return {};
}

std::string ExpressionWriter::writeDatum(const Expr& expression) {
  const Expr* innermost = &expression;
  while (innermost->kind == Expr::Kind::Convert)
    innermost = innermost->operands[0];
  return innermost->kind == Expr::Kind::Literal ? concat("Datum(", write(expression), ")")
                                                : write(expression);
}

void ExpressionWriter::writeLet(sema::VariableId variable) {
  statement(variables_[variable].span,
            concat("Lazy ", nameOf(variable), "(", later(*variables_[variable].definition), ");"));
}

void ExpressionWriter::writeReturn(const Expr& expression) {
  statement(expression.span, concat("return ", spell(expression), ";"));
}

std::string ExpressionWriter::writeAll(std::span<const Expr* const> expressions) {
  return join(expressions, ", ", [&](const Expr* expression) { return write(*expression); });
}

std::string ExpressionWriter::later(const Expr& expression) {
  Block block(*this);
  if (!hasSteps(expression, variables_)) return concat("[&] { return ", writeDatum(expression), "; }");
  block.code.open("[&]");
  const size_t emptySize = block.code.text().size();
  const std::string result = spell(expression);
  if (isPlumbing(expression) && block.code.text().size() == emptySize)
    return concat("[&] { return ", result, "; }");
  statement(expression.span, concat("return ", result, ";"));
  return block.code.text() + "}";
}

std::string ExpressionWriter::list(const Expr& expression) {
  const std::vector<const Expr*>& items = expression.operands;
  if (std::ranges::none_of(items, isSpread)) return applyBuiltin("list", writeAll(items));
  if (items.size() == 1) return write(*items[0]);
  return applyBuiltin("concat", join(items, ", ", [&](const Expr* item) {
                        return isSpread(item) ? write(*item) : applyBuiltin("list", write(*item));
                      }));
}

std::string ExpressionWriter::comprehension(const Expr& expression) {
  const std::string items = names_.take("items");
  Block block(*this);
  Code& code = block.code;
  code.open("[&]");
  code.line(concat("ListBuilder ", items, "(match);"));
  const bool accumulates = expression.kind == Expr::Kind::Accumulation;
  if (accumulates)
    code.line(concat("Datum ", nameOf(expression.variable), " = ", write(*expression.operands[1]), ";"));
  for (const sema::Generator& generator : expression.generators) {
    code.open(concat("for (const Datum ", nameOf(generator.variable), " : ", items, ".over(",
                     write(*generator.list), "))"));
    for (const Expr* condition : generator.conditions)
      code.line(concat("if (!", items, ".keeps(", write(*condition), ")) continue;"));
  }
  code.line(concat(items, ".add(", accumulates ? nameOf(expression.variable) + " = " : "",
                   write(*expression.operands[0]), ");"));
  for (size_t level = 0; level < expression.generators.size(); ++level)
    code.close();
  code.line(concat("return ", items, ".finish();"));
  return code.text() + "}()";
}

std::string ExpressionWriter::builtin(const Expr& expression) {
  using enum sema::Builtin;
  const std::string_view function = plan::functionNameOf(expression.builtin);
  if (expression.builtin != And && expression.builtin != Or && expression.builtin != Coalesce)
    return applyBuiltin(function, writeAll(expression.operands));
  const std::string first = write(*expression.operands[0]);
  return concat("builtin::", function, "(", first, ", ", later(*expression.operands[1]), ")");
}

std::string ExpressionWriter::call(const Expr& expression) {
  const std::string function = globals_.functions.lookup(expression.function);
  const std::string arguments = writeAll(expression.operands);
  return expression.function->isNative()
             ? concat("callNative(match, ", stringLiteral(expression.function->name), ", ", function, ", {",
                      arguments, "})")
             : concat(function, "(match, {", arguments, "})");
}

std::string ExpressionWriter::read(sema::VariableId variable) {
  const Expr* definition = isInGraph_ ? nullptr : variables_[variable].definition;
  if (definition && hasSteps(*definition, variables_)) pendingLets_.push_back(variable);
  return concat(nameOf(variable), definition ? "()" : "");
}

std::string ExpressionWriter::graph(const Expr& expression) {
  const sema::Subgraph& subgraph = expression.subgraph;
  const std::string captures = join(subgraph.captures, ", ", [&](sema::VariableId id) { return read(id); });
  const llvm::SaveAndRestore inside(isInGraph_, true);
  Block block(*this);
  Code& code = block.code;
  code.open("match.graph({[](Match& match, const GraphClosure& closure, Datums arguments) -> Datum");
  for (size_t index = 0; index < subgraph.captures.size(); ++index)
    code.line(concat("const Datum ", nameOf(subgraph.captures[index]), " = closure.captures[", index, "];"));
  for (size_t index = 0; index < subgraph.inputs.size(); ++index)
    code.line(concat("const Datum ", nameOf(subgraph.inputs[index]), " = arguments[", index, "];"));
  writeReturn(*expression.operands[0]);
  return concat(code.text(), "}, ", subgraph.inputs.size(), ", ", subgraph.run, ", {", captures, "}})");
}

std::string ExpressionWriter::build(const Expr& expression) {
  const sema::Construction& call = expression.construction;
  std::vector<std::string> arguments;
  arguments.reserve(call.arguments.size() + call.rests.size() + 1);
  for (const auto& [parameter, value] : call.arguments)
    arguments.push_back(
        concat("{", stringLiteral(parameterName(*call.op.schema, parameter)), ", ", write(*value), "}"));
  for (const sema::VariableId rest : call.rests)
    arguments.push_back(concat("{handedOn, ", read(rest), "}"));
  if (call.outputCount) arguments.push_back(concat("{outputCount, ", write(*call.outputCount), "}"));

  if (call.op.any) return concat("match.buildLike(", read(*call.op.any), ", {", join(arguments), "})");

  const Expr* target = targets_ ? targets_->lookup(&expression) : nullptr;
  return concat(expression.type.is(sema::Type::Kind::List) ? "match.buildAll(" : "match.build(",
                globals_.operatorFor(call.op), ", {", join(arguments), "}",
                target ? ", " + write(*target) : "", ")");
}

} // namespace graft::emit

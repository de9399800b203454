#include "compiler/plan/expressions.h"

#include "runtime/support/text.h"

#include <llvm/ADT/DenseSet.h>

namespace graft::plan {
namespace {

using sema::Expr;
using TypeKind = sema::Type::Kind;

TypeKind innermostKindOf(const sema::Type& type) {
  return type.is(TypeKind::List) || type.is(TypeKind::Optional) ? innermostKindOf(type.element()) : type.kind;
}

const Expr* definitionOf(const Expr& expression, std::span<const sema::Variable> variables) {
  return expression.kind == Expr::Kind::Variable ? variables[expression.variable].definition : nullptr;
}

struct LetFinder {
  std::span<const sema::Variable> variables;
  llvm::DenseSet<const Expr*> seen;
  llvm::DenseSet<sema::VariableId> listed;
  std::vector<sema::VariableId> lets;

  void visit(const Expr& expression) {
    if (!seen.insert(&expression).second) return;
    for (const Expr* child : expression.children())
      visit(*child);
    if (const Expr* definition = definitionOf(expression, variables)) {
      visit(*definition);
      if (listed.insert(expression.variable).second) lets.push_back(expression.variable);
    }
  }
};

struct CallFinder {
  llvm::DenseSet<const Expr*> seen;
  llvm::DenseSet<const sema::Function*> called;

  void visit(const Expr* expression) {
    if (!expression || !seen.insert(expression).second) return;
    for (const Expr* child : expression->children())
      visit(child);
    if (expression->kind == Expr::Kind::Call) visit(*expression->function);
  }

  void visit(const sema::Function& function) {
    if (!called.insert(&function).second) return;
    visit(function.variables);
    visit(function.body);
  }

  void visit(std::span<const sema::Variable> variables) {
    for (const sema::Variable& variable : variables)
      visit(variable.definition);
  }

  void visit(const sema::Pattern& pattern) {
    visit(pattern.guard);
    for (const sema::Pattern* part : pattern.parts())
      visit(*part);
  }

  void visit(const sema::Rule& rule) {
    visit(rule.variables);
    for (const sema::MatchClause& clause : rule.matches)
      visit(*clause.pattern);
    for (const Expr* guard : rule.guards)
      visit(guard);
    for (const Expr* assumption : rule.assumptions)
      visit(assumption);
    for (const sema::Replacement& replacement : rule.replacements) {
      visit(replacement.target);
      visit(replacement.with);
    }
  }
};

/// Follows `result` to the calls that it may stand for.
void markResult(const Expr& result, const Expr& target, const sema::Rule& rule, ResultTargets& targets) {
  if (!targets.try_emplace(&result, &target).second) return;
  std::span<const Expr* const> sources = result.operands;
  if (result.kind == Expr::Kind::Conditional) sources = sources.subspan(1);
  const bool selects = result.builtin == sema::Builtin::Coalesce || result.builtin == sema::Builtin::Index ||
                       result.builtin == sema::Builtin::Fold;
  if (result.kind == Expr::Kind::Graph) return;
  if (result.kind == Expr::Kind::Call || (result.kind == Expr::Kind::Builtin && !selects)) return;
  if (result.kind == Expr::Kind::Builtin && result.builtin == sema::Builtin::Index)
    sources = sources.first(1);
  for (const Expr* source : sources)
    markResult(*source, target, rule, targets);
  if (const Expr* definition = definitionOf(result, rule.variables))
    markResult(*definition, target, rule, targets);
}

} // namespace

std::string_view functionNameOf(sema::Builtin builtin) {
  switch (builtin) {
  case sema::Builtin::And: return "both";
  case sema::Builtin::Or: return "either";
  case sema::Builtin::Coalesce: return "orElse";
#define GRAFT_BUILTIN(name, function)                                                                        \
  case sema::Builtin::name: return #function;
#include "compiler/plan/builtins.def"
  }
  return {};
}

Conversion conversionOf(const Expr& expression) {
  if (expression.kind == Expr::Kind::Builtin)
    return {expression.builtin == sema::Builtin::Scalar && expression.type.is(TypeKind::Int)};
  const sema::Type& source = expression.operands[0]->type;
  const TypeKind from = innermostKindOf(source);
  const TypeKind to = innermostKindOf(expression.type);
  return {(to == TypeKind::Int && from == TypeKind::Dim) ||
              (from == TypeKind::Bool && (to == TypeKind::Int || to == TypeKind::Dim)),
          to == TypeKind::Float && from != TypeKind::Float && from != TypeKind::Nothing,
          source.is(TypeKind::Optional) && !expression.type.is(TypeKind::Optional)};
}

std::vector<sema::VariableId> letsNeededBy(std::span<const Expr* const> expressions,
                                           std::span<const sema::Variable> variables) {
  LetFinder finder{variables};
  for (const Expr* expression : expressions)
    finder.visit(*expression);
  return std::move(finder.lets);
}

ResultTargets findResultTargets(const sema::Rule& rule) {
  ResultTargets targets;
  for (const sema::Replacement& replacement : rule.replacements)
    if (letsNeededBy({&replacement.target, 1}, rule.variables).empty())
      markResult(*replacement.with, *replacement.target, rule, targets);
  return targets;
}

std::vector<const sema::Function*> functionsUsedBy(const sema::Program& program) {
  CallFinder finder;
  for (const sema::RuleSet& set : program.sets)
    for (const sema::Rule& rule : set.rules)
      finder.visit(rule);
  for (const sema::Target& target : program.targets)
    for (const sema::Rule& line : target.set.rules)
      finder.visit(line);
  for (const sema::DeclaredOperator* declared : program.operators)
    for (const sema::Function* function : {declared->body, declared->shapes})
      if (function) finder.visit(*function);
  std::vector<const sema::Function*> functions = program.functions;
  std::erase_if(functions, [&](const sema::Function* function) { return !finder.called.contains(function); });
  return functions;
}

std::string signatureOf(const sema::Function& function) {
  const auto parameters = std::span(function.variables).first(function.parameterCount);
  return concat("(",
                join(parameters, ", ", [](const sema::Variable& variable) { return variable.type.str(); }),
                ") -> ", function.result.str());
}

} // namespace graft::plan

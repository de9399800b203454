#include "compiler/check/generate/subject.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

#include <cmath>

namespace graft::check {
namespace {

using sema::Builtin;
using sema::Expr;
using sema::Pattern;

constexpr double largestLandmark = 1000, longestSize = 1 << 20;

std::optional<Hint::Aspect> aspectReadBy(Builtin builtin) {
  switch (builtin) {
  case Builtin::Ints:
  case Builtin::Floats:
  case Builtin::Scalar:
  case Builtin::Dims: return Hint::Aspect::Contents;
  case Builtin::Shape: return Hint::Aspect::Shape;
  case Builtin::Rank: return Hint::Aspect::Rank;
  case Builtin::DType: return Hint::Aspect::Type;
  default: return std::nullopt;
  }
}

std::optional<Hint::Relation> relationOf(Builtin builtin) {
  switch (builtin) {
  case Builtin::Equal:
  case Builtin::Close: return Hint::Relation::Equal;
  case Builtin::In: return Hint::Relation::Member;
  case Builtin::Less:
  case Builtin::LessEqual:
  case Builtin::Greater:
  case Builtin::GreaterEqual: return Hint::Relation::Bound;
  default: return std::nullopt;
  }
}

/// Whether giving the first operand the wanted result is a way to get that result.
bool isTransparent(const Expr& expr) {
  if (expr.kind == Expr::Kind::Convert) return true;
  if (expr.kind != Expr::Kind::Builtin) return false;
  if (expr.builtin == Builtin::Index) return expr.operands[0]->builtin == Builtin::Floats;
  return llvm::is_contained({Builtin::Axis, Builtin::Sorted, Builtin::Coalesce, Builtin::OperatorName},
                            expr.builtin);
}

std::vector<int64_t> opsetsOfInterest(const sema::Rule& rule, const std::vector<Op>& ops) {
  std::vector<int64_t> opsets;
  for (int64_t opset = 1; opset <= latestOpset; ++opset) {
    const auto changes = [&](Op op) { return findSchema(op, opset) != findSchema(op, opset - 1); };
    if (rule.opsets.contains(opset) && (!rule.opsets.contains(opset - 1) || llvm::any_of(ops, changes)))
      opsets.push_back(opset);
  }
  return opsets;
}

void addNeeds(const sema::Rule& rule, const Expr& expr, const Frame* frame, Needs& needs) {
  if (expr.kind == Expr::Kind::Variable) {
    const sema::Variable& variable = variablesIn(rule, frame)[expr.variable];
    if (variable.definition)
      addNeeds(rule, *variable.definition, frame, needs);
    else if (variable.role == sema::Variable::Role::Matched)
      needs.variables.push_back(expr.variable);
    else if (frame && variable.role == sema::Variable::Role::Parameter)
      addNeeds(rule, *frame->call->operands[expr.variable], frame->outer, needs);
    return;
  }
  if (expr.kind == Expr::Kind::Call && expr.function->body) {
    const Frame inner{&expr, frame};
    return addNeeds(rule, *expr.function->body, &inner, needs);
  }
  needs.isProvisional |= expr.kind == Expr::Kind::Call || expr.kind == Expr::Kind::Build;
  if (expr.kind == Expr::Kind::Builtin)
    needs.isProvisional |= llvm::is_contained(
        {Builtin::IsStatic, Builtin::IsConst, Builtin::Proven, Builtin::Uses, Builtin::Producer,
         Builtin::Users, Builtin::IsInput, Builtin::IsOutput, Builtin::Inline, Builtin::CannotFail},
        expr.builtin);
  for (const Expr* child : expr.children())
    addNeeds(rule, *child, frame, needs);
}

} // namespace

const std::vector<sema::Variable>& variablesIn(const sema::Rule& rule, const Frame* frame) {
  return frame ? frame->call->function->variables : rule.variables;
}

void forEachPattern(const sema::Rule& rule, FunctionRef<void(const Pattern&)> visit) {
  std::vector<const Pattern*> pending;
  pending.reserve(rule.size);
  for (const sema::MatchClause& match : rule.matches)
    pending.push_back(match.pattern);
  for (size_t next = 0; next < pending.size(); ++next) {
    visit(*pending[next]);
    llvm::append_range(pending, pending[next]->parts());
  }
}

void forEachExpression(const sema::Rule& rule, FunctionRef<void(const Expr&)> visit) {
  std::vector<const Expr*> pending = rule.guards;
  llvm::append_range(pending, rule.assumptions);
  const auto addDefinitions = [&](const std::vector<sema::Variable>& variables) {
    for (const sema::Variable& variable : variables)
      pending.push_back(variable.definition);
  };
  addDefinitions(rule.variables);
  for (const sema::MatchClause& match : rule.matches)
    pending.push_back(match.groupKey);
  forEachPattern(rule, [&](const Pattern& pattern) { pending.push_back(pattern.guard); });
  for (const sema::Replacement& replacement : rule.replacements)
    pending.push_back(replacement.with);

  llvm::SmallPtrSet<const Expr*, 32> seen;
  for (size_t next = 0; next < pending.size(); ++next) {
    const Expr* expr = pending[next];
    if (!expr || !seen.insert(expr).second) continue;
    visit(*expr);
    llvm::append_range(pending, expr->children());
    if (expr->kind != Expr::Kind::Call) continue;
    pending.push_back(expr->function->body);
    addDefinitions(expr->function->variables);
  }
}

Subject::Subject(const sema::Rule& rule, const RuleSet& alone, const interpret::Linkage& linkage,
                 const match::ParamValues& params)
    : rule(rule), alone(alone), linkage(linkage), params(params) {
  std::vector<Op> ops;
  const auto addOperator = [&](const sema::Operator& op) {
    if (op.schema && op.schema->op != Op::Unknown) ops.push_back(op.schema->op);
    for (size_t index = 1; op.any && index < opCount; ++index)
      ops.push_back(static_cast<Op>(index));
  };
  const auto addLandmark = [&](const sema::Literal& literal) {
    const auto* integer = std::get_if<int64_t>(&literal);
    const auto* real = std::get_if<double>(&literal);
    const double number = integer ? static_cast<double>(*integer) : real ? *real : NAN;
    if (std::abs(number) <= largestLandmark && !llvm::is_contained(landmarks, number))
      landmarks.push_back(number);
    if (number > largestOrdinarySize && number <= longestSize && number == std::trunc(number) &&
        !llvm::is_contained(longSizes, std::llround(number)))
      longSizes.push_back(std::llround(number));
  };
  forEachPattern(rule, [&](const Pattern& pattern) {
    addOperator(pattern.node.op);
    addLandmark(pattern.literal);
    hasApproximateLiteral = hasApproximateLiteral || pattern.approximate;
    if (pattern.guard) addGuard(*pattern.guard);
  });
  forEachExpression(rule, [&](const Expr& expr) {
    addOperator(expr.construction.op);
    addLandmark(expr.literal);
    if (expr.kind == Expr::Kind::Builtin && expr.builtin == Builtin::Close) hasApproximateLiteral = true;
  });
  for (const Expr* guard : rule.guards)
    addGuard(*guard);
  opsets = opsetsOfInterest(rule, ops);
}

void Subject::addGuard(const Expr& guard) {
  addNeeds(rule, guard, nullptr, needs_[{&guard, nullptr}]);
  findLeads(guard, nullptr);
}

void Subject::findLeads(const Expr& guard, const Frame* frame) {
  if (guard.kind == Expr::Kind::Call && guard.function->body)
    return findLeads(*guard.function->body, &frames_.emplace_back(&guard, frame));
  if (guard.kind == Expr::Kind::Variable) {
    if (const Expr* definition = variablesIn(rule, frame)[guard.variable].definition)
      findLeads(*definition, frame);
    return;
  }
  const bool isBuiltin = guard.kind == Expr::Kind::Builtin;
  if (isBuiltin && guard.builtin == Builtin::Not) return;
  const std::optional<Hint::Relation> relation = isBuiltin ? relationOf(guard.builtin) : std::nullopt;
  if (!relation) {
    for (const Expr* operand : guard.operands)
      if (operand->type.is(sema::Type::Kind::Bool)) findLeads(*operand, frame);
    return;
  }
  const Expr& left = *guard.operands[0];
  const Expr& right = *guard.operands[1];
  addHint(left, {0, Hint::Aspect::Itself, *relation, &right, frame}, frame);
  if (relation != Hint::Relation::Member)
    addHint(right, {0, Hint::Aspect::Itself, *relation, &left, frame}, frame);
}

void Subject::addHint(const Expr& side, Hint hint, const Frame* frame) {
  if (isTransparent(side)) return addHint(*side.operands[0], hint, frame);
  if (side.kind == Expr::Kind::Call && side.function->body)
    return addHint(*side.function->body, hint, &frames_.emplace_back(&side, frame));
  // `[axis(a, x) for a in axes]` is as good as `axes`.
  if (side.kind == Expr::Kind::Comprehension && side.generators.size() == 1 &&
      side.type == side.generators[0].list->type)
    return addHint(*side.generators[0].list, hint, frame);
  if (side.kind == Expr::Kind::Builtin && hint.aspect == Hint::Aspect::Itself) {
    if (const auto aspect = aspectReadBy(side.builtin)) {
      hint.aspect = *aspect;
      addHint(*side.operands[0], hint, frame);
    }
    return;
  }
  if (side.kind != Expr::Kind::Variable) return;
  const sema::Variable& variable = variablesIn(rule, frame)[side.variable];
  if (variable.definition) return addHint(*variable.definition, hint, frame);
  if (frame && variable.role == sema::Variable::Role::Parameter)
    return addHint(*frame->call->operands[side.variable], hint, frame->outer);
  if (variable.role != sema::Variable::Role::Matched) return;
  hint.variable = side.variable;
  hints.push_back(hint);
  addNeeds(rule, *hint.other, hint.frame, needs_[{hint.other, hint.frame}]);
}

} // namespace graft::check

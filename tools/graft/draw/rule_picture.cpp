#include "tools/graft/draw/rule_picture.h"

#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <map>

namespace graft::draw {
namespace {

using sema::Expr;
using sema::Pattern;
using Box = Picture::Box;
using Style = Picture::Style;

/// The source text on one line.
std::string textOf(const sema::Span& span) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(span.text(), words);
  return llvm::join(words, " ");
}

std::string titleOf(const sema::Operator& op, const sema::Rule& rule) {
  if (op.any) return rule.variables[*op.any].name;
  return concat(op.schema->domain, op.schema->domain.empty() ? "" : "::", op.schema->name);
}

bool holdsNode(const Pattern& pattern) {
  return pattern.kind == Pattern::Kind::Node || pattern.kind == Pattern::Kind::Graph ||
         std::ranges::any_of(pattern.parts(), [](const Pattern* part) { return holdsNode(*part); });
}

class Painter {
public:
  explicit Painter(const sema::Rule& rule) : rule_(rule) {}

  Picture paint() {
    picture_.beginPanel("match");
    for (const sema::MatchClause& match : rule_.matches)
      draw(*match.pattern);
    variables_.clear();
    picture_.beginPanel("replace");
    for (const sema::Replacement& replacement : rule_.replacements) {
      const Box with = draw(*replacement.with);
      if (rule_.replacements.size() > 1)
        picture_.connect(with, picture_.add(Style::Value, {textOf(replacement.target->span)}));
    }
    picture_.caption.push_back(concat("rule ", rule_.name, rule_.row.empty() ? "" : " for ", rule_.row));
    for (const sema::MatchClause& match : rule_.matches)
      if (match.groupKey) picture_.caption.push_back("group by " + textOf(match.groupKey->span));
    for (const Expr* guard : rule_.guards)
      picture_.caption.push_back("where " + textOf(guard->span));
    for (const Expr* assumption : rule_.assumptions)
      picture_.caption.push_back("assume " + textOf(assumption->span));
    if (rule_.tolerance != 0) picture_.caption.push_back(concat("tolerance ", rule_.tolerance));
    return std::move(picture_);
  }

private:
  /// One box for all the mentions of a name.
  Box variable(sema::VariableId id, const std::string& text, Style style = Style::Value) {
    const auto [entry, isNew] = variables_.try_emplace(id);
    if (isNew) entry->second = picture_.add(style, {text});
    return entry->second;
  }

  Box draw(const Pattern& pattern) {
    using Kind = Pattern::Kind;
    if (!holdsNode(pattern)) return drawLeaf(pattern);
    if (pattern.kind == Kind::Node) return drawNode(pattern.node);
    if (pattern.kind == Kind::Graph) {
      std::vector<Box> results;
      for (const Pattern* result : pattern.children[1]->children)
        results.push_back(draw(*result));
      return addOperator(Style::Choice, {textOf(pattern.children[0]->span)}, results);
    }
    if (pattern.kind == Kind::As) return variables_[pattern.variable] = draw(*pattern.children[0]);
    if (pattern.kind != Kind::Alternatives && pattern.kind != Kind::List) return draw(*pattern.children[0]);
    const Box group = picture_.add(Style::Choice, {pattern.kind == Kind::List ? "operands" : "either"});
    for (const Pattern* child : pattern.children)
      picture_.connect(draw(*child), group);
    return group;
  }

  Box drawLeaf(const Pattern& pattern) {
    const Pattern* core = &pattern;
    bool isConstant = false;
    for (; core->kind == Pattern::Kind::Typed || core->kind == Pattern::Kind::Const; core = core->children[0])
      isConstant = isConstant || core->kind == Pattern::Kind::Const;
    if (core->kind != Pattern::Kind::Bind && core->kind != Pattern::Kind::As)
      return picture_.add(core->kind == Pattern::Kind::Wildcard ? Style::Value : Style::Constant,
                          {textOf(pattern.span)});
    return variable(core->variable, textOf(pattern.span), isConstant ? Style::Constant : Style::Value);
  }

  Box drawNode(const sema::NodePattern& node) {
    std::vector<std::string> lines{titleOf(node.op, rule_)};
    std::vector<Box> operands;
    for (const sema::ParameterPattern& parameter : node.parameters) {
      if (asInput(*node.op.schema, parameter.parameter))
        operands.push_back(draw(*parameter.pattern));
      else if (parameter.pattern->type.is(sema::Type::Kind::Graph))
        operands.push_back(
            labelled(draw(*parameter.pattern), parameterName(*node.op.schema, parameter.parameter)));
      else
        lines.push_back(concat(parameterName(*node.op.schema, parameter.parameter), " = ",
                               textOf(parameter.pattern->span)));
    }
    if (node.others == sema::NodePattern::Others::Bound)
      lines.push_back("**" + rule_.variables[node.rest].name);
    if (node.others == sema::NodePattern::Others::Ignored) lines.emplace_back("**_");
    return addOperator(Style::Removed, std::move(lines), operands);
  }

  Box addOperator(Style style, std::vector<std::string> lines, std::span<const Box> operands) {
    const Box box = picture_.add(style, std::move(lines));
    for (const Box operand : operands)
      picture_.connect(operand, box);
    return box;
  }

  /// Says which attribute holds a subgraph.
  Box labelled(Box graph, std::string_view attribute) {
    return addOperator(Style::Choice, {std::string(attribute)}, {&graph, 1});
  }

  const Expr* definitionOf(const Expr& expr) const {
    return expr.kind == Expr::Kind::Variable ? rule_.variables[expr.variable].definition : nullptr;
  }

  bool buildsNode(const Expr& expr) {
    if (const auto known = buildsNode_.find(&expr); known != buildsNode_.end()) return known->second;
    const std::vector<const Expr*> parts =
        definitionOf(expr) ? std::vector{definitionOf(expr)} : expr.children();
    const bool builds = expr.kind == Expr::Kind::Build || expr.kind == Expr::Kind::Graph ||
                        (expr.kind == Expr::Kind::Builtin && expr.builtin == sema::Builtin::Inline) ||
                        std::ranges::any_of(parts, [&](const Expr* part) { return buildsNode(*part); });
    return buildsNode_[&expr] = builds;
  }

  Box draw(const Expr& expr) {
    using Kind = Expr::Kind;
    if (expr.kind == Kind::Convert || expr.kind == Kind::Spread) return draw(*expr.operands[0]);
    if (expr.kind == Kind::Build) return drawConstruction(expr.construction);
    if (expr.kind == Kind::Graph) {
      std::vector<Box> results;
      for (const Expr* result : expr.operands[0]->operands)
        results.push_back(draw(*result));
      const std::string text = textOf(expr.span);
      return addOperator(Style::Choice, {text.substr(0, text.find(')') + 1)}, results);
    }
    if (expr.kind == Kind::Variable) {
      if (!buildsNode(expr)) return variable(expr.variable, rule_.variables[expr.variable].name);
      if (!variables_.contains(expr.variable)) variables_[expr.variable] = draw(*definitionOf(expr));
      return variables_[expr.variable];
    }
    if (expr.kind == Kind::Builtin && expr.builtin == sema::Builtin::Inline) {
      std::vector<Box> operands{draw(*expr.operands[0])};
      for (const Expr* input : expr.operands[1]->operands)
        operands.push_back(draw(*input));
      return addOperator(Style::Added, {"inline"}, operands);
    }
    if (expr.kind == Kind::Builtin && expr.builtin == sema::Builtin::Fold)
      return addOperator(Style::Constant, {"const"}, {{draw(*expr.operands[0])}});
    if (expr.kind == Kind::Builtin && expr.builtin == sema::Builtin::Computed)
      return picture_.add(Style::Added, {textOf(expr.span)});
    if (!buildsNode(expr) && expr.kind != Kind::Call)
      return picture_.add(Style::Constant, {textOf(expr.span)});

    std::vector<Box> operands;
    for (const Expr* part : expr.children())
      if (expr.kind == Kind::Call || expr.kind == Kind::List || buildsNode(*part))
        operands.push_back(draw(*part));
    const std::string title = expr.kind == Kind::Call          ? expr.function->name + "()"
                              : expr.kind == Kind::Conditional ? "if " + textOf(expr.operands[0]->span)
                              : expr.kind == Kind::List        ? "operands"
                                                               : textOf(expr.span);
    return addOperator(Style::Choice, {title}, operands);
  }

  Box drawConstruction(const sema::Construction& call) {
    std::vector<std::string> lines{titleOf(call.op, rule_)};
    std::vector<Box> operands;
    for (const auto& [parameter, value] : call.arguments) {
      if (asInput(*call.op.schema, parameter))
        operands.push_back(draw(*value));
      else if (value->type.is(sema::Type::Kind::Graph))
        operands.push_back(labelled(draw(*value), parameterName(*call.op.schema, parameter)));
      else
        lines.push_back(concat(parameterName(*call.op.schema, parameter), " = ", textOf(value->span)));
    }
    for (const sema::VariableId rest : call.rests)
      lines.push_back("**" + rule_.variables[rest].name);
    return addOperator(Style::Added, std::move(lines), operands);
  }

  const sema::Rule& rule_;
  Picture picture_;
  std::map<sema::VariableId, Box> variables_;
  std::map<const Expr*, bool> buildsNode_;
};

} // namespace

Picture drawRule(const sema::Rule& rule) { return Painter(rule).paint(); }

} // namespace graft::draw

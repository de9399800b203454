#include "compiler/sema/rules.h"

#include "compiler/sema/any_operator.h"
#include "compiler/sema/examples.h"
#include "compiler/sema/expressions.h"
#include "compiler/sema/insertions.h"
#include "compiler/sema/lets.h"
#include "compiler/sema/lints.h"
#include "compiler/sema/matches.h"
#include "compiler/sema/opsets.h"
#include "compiler/sema/options.h"
#include "compiler/sema/rows.h"
#include "compiler/sema/typing.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Support/Path.h>

namespace graft::sema {
namespace {

using enum Type::Kind;
using syntax::Item;
using syntax::Node;

constexpr size_t matchLimit = 64;

/// Finds a part of an expression, also in the lets and functions that it uses.
class Search {
public:
  explicit Search(bool (*isWanted)(const Expr&)) : isWanted_(isWanted) {}

  const Expr* in(const Expr* expr, const std::vector<Variable>& variables) {
    if (!expr || !visited_.insert(expr).second) return nullptr;
    if (isWanted_(*expr)) return expr;
    for (const Expr* child : expr->children())
      if (const Expr* found = in(child, variables)) return found;
    if (expr->kind == Expr::Kind::Call) return in(expr->function->body, expr->function->variables);
    return expr->kind == Expr::Kind::Variable ? in(variables[expr->variable].definition, variables) : nullptr;
  }

private:
  bool (*isWanted_)(const Expr&);
  llvm::SmallPtrSet<const Expr*, 32> visited_;
};

bool hasFixedLength(const Expr* list) {
  return list->kind == Expr::Kind::List &&
         llvm::none_of(list->operands, [](const Expr* part) { return part->kind == Expr::Kind::Spread; });
}

bool callsBuilder(const Expr& expr) { return expr.kind == Expr::Kind::Call && expr.function->takesBuilder(); }
bool readsUsers(const Expr& expr) {
  return expr.kind == Expr::Kind::Builtin && expr.builtin == Builtin::Users;
}
bool makesValue(const Expr& expr) {
  return expr.kind == Expr::Kind::Build || callsBuilder(expr) ||
         (expr.kind == Expr::Kind::Builtin &&
          llvm::is_contained({Builtin::Tensor, Builtin::Fold, Builtin::Computed, Builtin::Inline},
                             expr.builtin));
}

/// Checks one row.
class RuleChecker {
public:
  RuleChecker(Compilation& compilation, const Item& item, Rule head, Row row)
      : item_(item),
        rule_(std::move(head)),
        body_(compilation),
        scope_(std::move(row.scope)),
        checker_(body_, scope_) {
    rule_.row = std::move(row.label);
    rule_.isOptional = row.isOptional;
  }

  std::optional<Rule> check() {
    const std::vector<const Node*> matches = clauses(Node::Kind::Match);
    const std::vector<const Node*> replaces = clauses(Node::Kind::Replace);
    if (matches.empty() || matches.size() > matchLimit) {
      body_.error(item_.name,
                  concat("rule ", quote(rule_.name),
                         matches.empty() ? " has no 'match'"
                                         : concat(" has too many matches: the limit is ", matchLimit)));
      return std::nullopt;
    }
    if (replaces.empty()) body_.error(item_.name, concat("rule ", quote(rule_.name), " has no 'replace'"));
    const bool needsResult = llvm::any_of(replaces, [](const Node* clause) {
      return llvm::any_of(clause->children, [](const Node& pair) { return pair[0].is(Node::Kind::Omitted); });
    });
    declareAnyOperators(body_, scope_, item_.rows);
    result_ = checkMatches(body_, scope_, matches, needsResult, rule_);
    requireAnyOperatorsMatched(body_, scope_, rule_);
    for (const MatchClause& match : rule_.matches) {
      refuseBuilders(*match.pattern);
      refuseBuilderInGuard(body_, match.groupKey);
    }

    for (const Node& clause : item_.parts)
      checkClause(clause);
    rule_.variables = body_.finish();
    if (!body_.failed()) narrowOpsets(rule_, item_.name, body_.compilation.messages);
    return body_.failed() ? std::nullopt : std::optional(std::move(rule_));
  }

private:
  std::vector<const Node*> clauses(Node::Kind kind) const {
    std::vector<const Node*> found;
    for (const Node& clause : item_.parts)
      if (clause.is(kind)) found.push_back(&clause);
    return found;
  }

  void checkClause(const Node& clause) {
    if (clause.is(Node::Kind::Let)) checkLet(body_, scope_, clause);
    if (clause.is(Node::Kind::Where)) addGuard(body_.limitDepth(checker_.check(clause[0], Bool, "a guard")));
    if (clause.is(Node::Kind::Assume)) addAssumption(clause[0]);
    if (clause.is(Node::Kind::Example)) rule_.examples.push_back(checkExample(body_, scope_, clause));
    if (clause.is(Node::Kind::Replace))
      for (const Node& pair : clause.children)
        addReplacement(pair);
  }

  void addGuard(const Expr* guard) {
    if (!guard) return;
    if (guard->kind == Expr::Kind::Builtin && guard->builtin == Builtin::And) {
      addGuard(guard->operands[0]);
      addGuard(guard->operands[1]);
      return;
    }
    refuseBuilderInGuard(body_, guard);
    rule_.guards.push_back(guard);
  }

  void addAssumption(const Node& written) {
    body_.seesData = true;
    const Expr* assumption = body_.limitDepth(checker_.check(written, Bool, "an assumption"));
    body_.seesData = false;
    refuseBuilderInGuard(body_, assumption);
    if (assumption) rule_.assumptions.push_back(body_.placed(assumption, written.span));
  }

  void refuseBuilders(const Pattern& pattern) {
    refuseBuilderInGuard(body_, pattern.guard);
    for (const Pattern* part : pattern.parts())
      refuseBuilders(*part);
  }

  const Expr* checkTarget(const Node& written) {
    const Expr* target =
        written.is(Node::Kind::Omitted) ? result_ : body_.limitDepth(checker_.check(written));
    if (target && target->type.is(Tuple)) target = body_.asList(target, "what is replaced");
    if (!target) return nullptr;
    const Span span = written.is(Node::Kind::Omitted) ? target->span : written.span;
    const Type& type = target->type.withoutOptional();
    if (!(type.is(List) ? type.element().withoutOptional() : type).is(Value))
      return body_.refuse(span, concat("only values can be replaced, but this is ", describe(target->type)));
    if (Search(makesValue).in(target, body_.variables))
      return body_.refuse(span, "only matched results can be replaced, but this makes a new value");
    if (target->kind != Expr::Kind::Variable) return target;

    const Variable& variable = body_.variables[target->variable];
    if (variable.role == Variable::Role::Matched && !body_.facts[target->variable].result &&
        !body_.failed()) {
      body_
          .error(span,
                 concat(quote(variable.name),
                        " is an operand of the match; only the result of a matched operator can be replaced"))
          .note(variable.span, "it is bound here");
    }
    return target;
  }

  const Expr* checkListReplacement(const Node& written, const Expr* target) {
    const Expr* list = body_.present(target);
    const Expr* count = hasFixedLength(list) ? body_.integer(std::ssize(list->operands), written.span)
                                             : body_.apply(Builtin::Len, Int, written.span, {list});
    const Expr* with = body_.asList(checker_.checkOutputs(written, count), "what replaces a list of results");
    if (!with) return nullptr;

    if (hasFixedLength(list) && hasFixedLength(with) && list->operands.size() != with->operands.size())
      return body_.refuse(with->span, concat(counted(list->operands.size(), "result"),
                                             " cannot be replaced with ", with->operands.size()));
    const Type& given = with->type.element().withoutOptional();
    const Type element = given.is(Operand) || isConstantData(given) ? Operand : Value;
    return body_.coerce(with,
                        Type::listOf(list->type.element().is(Optional) ? Type::optionalOf(element) : element),
                        "the replacement");
  }

  void addReplacement(const Node& pair) {
    const Expr* target = checkTarget(pair[0]);
    const Expr* with = nullptr;
    if (!target)
      checker_.check(pair[1]);
    else if (target->type.withoutOptional().is(List))
      with = checkListReplacement(pair[1], target);
    else
      with = body_.asOperand(checker_.check(pair[1]), "the replacement");
    if (!body_.limitDepth(with)) {
      body_.giveUp();
      return;
    }

    // Those nodes are no part of the match, and may lie outside its graph.
    for (const Expr* side : {target, with})
      if (const Expr* call = Search(readsUsers).in(side, body_.variables))
        body_.error(side->span, "a replacement cannot depend on 'users', which is only for guards")
            .note(call->span, "it is called here");
    for (const Replacement& earlier : rule_.replacements)
      if (earlier.target == target ||
          (target->kind == Expr::Kind::Variable && earlier.target->kind == target->kind &&
           earlier.target->variable == target->variable))
        body_.error(pair.span, "this result is replaced twice")
            .note(earlier.span, "the first replacement is here");
    // The value at which a match starts may go by several names.
    const bool mayInsert =
        llvm::any_of(rule_.matches, [](const MatchClause& match) { return match.startsAtValue; }) ||
        readsTarget(*target, *with, body_.variables);
    rule_.replacements.push_back({target, with, pair.span, mayInsert});
  }

  const Item& item_;
  Rule rule_;
  Body body_;
  Scope scope_;
  ExpressionChecker checker_;
  /// What a `replace` without `with` replaces.
  const Expr* result_ = nullptr;
};

/// Rules are skipped and explained by name, and sets are run by name.
class UniqueNames {
public:
  void add(const std::string& name, const Item& item, syntax::Messages& messages) {
    const auto [first, isNew] = places_.emplace(name, item.name);
    if (!isNew)
      messages
          .error(item.name,
                 concat(item.kind == Item::Kind::Rule ? "rule " : "set ", quote(name), " is already defined"))
          .note(first->second, "the first definition is here");
  }

private:
  std::map<std::string, Span> places_;
};

void addRule(Compilation& compilation, Module& module, const Item& item, RuleSet& set) {
  Rule head{.name = std::string(item.name.text()), .doc = item.doc, .span = item.span};
  readOptions(item, head, compilation.messages);
  std::vector<Row> rows = expandRows(compilation, module, item);
  const syntax::Messages before =
      llvm::any_of(rows, std::mem_fn(&Row::isOptional)) ? compilation.messages : syntax::Messages();
  std::vector<Rule> rules;
  const auto checkAndFindMisfit = [&](const Row& row) {
    std::optional<Rule> rule = RuleChecker(compilation, item, head, row).check();
    if (rule) rules.push_back(std::move(*rule));
    return !rule && row.isOptional;
  };
  // If some rows fit, the errors of the optional ones are taken back by checking again without them.
  if (std::erase_if(rows, checkAndFindMisfit) != 0 && !rules.empty()) {
    compilation.messages = before;
    rules.clear();
    std::ranges::for_each(rows, checkAndFindMisfit);
  }
  std::ranges::move(rules, std::back_inserter(set.rules));
}

} // namespace

void refuseBuilderInGuard(Body& body, const Expr* guard) {
  if (const Expr* call = Search(callsBuilder).in(guard, body.variables))
    body.error(guard->span, concat("a guard cannot use ", quote(call->function->name),
                                   ": a native function that returns a value is only for the replacement"))
        .note(call->span, "it is called here");
}

std::vector<RuleSet> checkRuleSets(Compilation& compilation, Module& module) {
  std::vector<RuleSet> sets;
  UniqueNames setNames;
  UniqueNames ruleNames;
  for (const Item& item : module.syntax.items) {
    if (item.kind == Item::Kind::Ruleset) {
      RuleSet& set = sets.emplace_back(RuleSet{spellingOf(item.name), item.doc, item.span});

      setNames.add(set.name, item, compilation.messages);
      readOptions(item, set, compilation.messages);
      ruleNames = {};
    } else if (item.kind == Item::Kind::Rule && !item.broken) {
      if (sets.empty()) {
        sets.push_back({llvm::sys::path::stem(module.source->path()).str()});
        setNames.add(sets[0].name, item, compilation.messages);
      }
      ruleNames.add(std::string(item.name.text()), item, compilation.messages);
      addRule(compilation, module, item, sets.back());
    }
  }
  for (const RuleSet& set : sets)
    warnAboutRules(set, compilation.messages);
  return sets;
}

} // namespace graft::sema

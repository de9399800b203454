#include "compiler/sema/lints.h"

#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <set>
#include <unordered_map>

// Both checks err on the side of silence: they answer "no" for whatever they do not understand.

namespace graft::sema {
namespace {

using Kind = Pattern::Kind;

/// The variables of a pattern, each with the variable of the other side that it stands for, if it is one.
class Renaming {
public:
  bool bind(VariableId variable, std::optional<VariableId> other) {
    const auto [entry, isNew] = names_.emplace(variable, other);
    return isNew || (other && entry->second == other);
  }

private:
  std::map<VariableId, std::optional<VariableId>> names_;
};

bool isCommutativePair(const NodePattern& node) {
  return hasTrait(node.op.schema->op, Trait::Commutative) && node.parameters.size() == 2 &&
         node.parameters[1].parameter == 1;
}

/// Whether `holds(swapped)` does for the operands as written, or else for the other order.
template <class Holds>
bool inSomeOrder(const NodePattern& node, Renaming& names, Holds holds) {
  const Renaming before = names;
  if (holds(false)) return true;
  names = before;
  return isCommutativePair(node) && holds(true);
}

/// Whether one pattern matches all that another does. The budget keeps it quick on large patterns.
class Coverage {
public:
  explicit Coverage(bool sharesAll) : sharesAll_(sharesAll) {}

  bool covers(const Pattern& general, const Pattern& special, bool isRoot = false) {
    if (budget_ == 0) return false;
    --budget_;
    if (special.kind == Kind::Run || special.kind == Kind::Each)
      return general.kind == Kind::Run &&
             covers(*general.children[0], special.kind == Kind::Run ? *special.children[0] : Pattern{});
    if (general.kind == Kind::Wildcard) return true;
    if (general.kind == Kind::Bind) return names_.bind(general.variable, nameOf(special));
    if (general.kind == Kind::As)
      return names_.bind(general.variable, nameOf(special)) && covers(*general.children[0], special, isRoot);
    if (special.kind == Kind::Alternatives)
      return std::ranges::all_of(
                 special.children,
                 [&](const Pattern* branch) { return coversAside(general, *branch, isRoot); }) &&
             isRoot;
    if (general.kind == Kind::Alternatives)
      return std::ranges::any_of(general.children, [&](const Pattern* branch) {
        return coversAside(*branch, special, isRoot) && covers(*branch, special, isRoot);
      });
    if (general.kind == Kind::Shared)
      return covers(*general.children[0], special.kind == Kind::Shared ? *special.children[0] : special);
    if (general.kind == Kind::Const && (special.kind == Kind::Literal || special.kind == Kind::List))
      return covers(*general.children[0], special);
    if (general.kind != special.kind)
      return narrows(special) && covers(general, *special.children[0], isRoot);
    if (general.kind == Kind::Node) return (isRoot || !sharesAll_) && coversNode(general.node, special.node);
    if (general.kind == Kind::Literal)
      return general.literal == special.literal && general.approximate >= special.approximate;
    return general.kind != Kind::Guarded &&
           std::ranges::equal(general.children, special.children,
                              [&](const Pattern* a, const Pattern* b) { return covers(*a, *b); });
  }

private:
  static bool narrows(const Pattern& pattern) {
    return pattern.kind == Kind::As || pattern.kind == Kind::Const || pattern.kind == Kind::Typed ||
           pattern.kind == Kind::Guarded;
  }

  static std::optional<VariableId> nameOf(const Pattern& pattern) {
    if (pattern.kind == Kind::Bind || pattern.kind == Kind::As) return pattern.variable;
    return narrows(pattern) ? nameOf(*pattern.children[0]) : std::nullopt;
  }

  bool coversAside(const Pattern& general, const Pattern& special, bool isRoot) {
    const Renaming before = names_;
    const bool result = covers(general, special, isRoot);
    names_ = before;
    return result;
  }

  bool coversNode(const NodePattern& general, const NodePattern& special) {
    if (general.op.schema != special.op.schema || general.op.any || !general.outputs.empty() ||
        !special.outputs.empty())
      return false;
    if (general.others == NodePattern::Others::Bound && !names_.bind(general.rest, std::nullopt))
      return false;
    const bool isOpen = general.others != NodePattern::Others::MustBeDefault;
    if (!isOpen &&
        (special.others != general.others || special.parameters.size() != general.parameters.size()))
      return false;
    return inSomeOrder(general, names_, [&](bool swapped) {
      return std::ranges::all_of(general.parameters, [&](const ParameterPattern& mine) {
        const auto other =
            std::ranges::find(special.parameters, mine.parameter ^ swapped, &ParameterPattern::parameter);
        return other != special.parameters.end() && mine.optional >= other->optional &&
               covers(*mine.pattern, *other->pattern);
      });
    });
  }

  /// The special rule matches inner nodes that others use, and the general one does not.
  bool sharesAll_;
  Renaming names_;
  unsigned budget_ = 2000;
};

/// Whether a pattern matches the nodes that its rule builds.
class Rematch {
public:
  explicit Rematch(const Rule& rule) : rule_(rule) { findConstants(*rule.matches[0].pattern); }

  /// A node that is built whenever `expr` is evaluated, and that the rule would match.
  const Expr* findIn(const Expr& written) {
    const Expr& expr = through(written);
    if (expr.kind != Expr::Kind::Build || !visited_.insert(&expr).second || isConstant(expr)) return nullptr;
    names_ = {};
    if (matches(*rule_.matches[0].pattern, expr)) return &expr;
    for (const Construction::Argument& argument : expr.construction.arguments)
      if (const Expr* found = findIn(*argument.value)) return found;
    return nullptr;
  }

private:
  void findConstants(const Pattern& pattern) {
    if (pattern.kind == Kind::Const && pattern.children[0]->kind == Kind::Bind)
      constants_.insert(pattern.children[0]->variable);
    for (const Pattern* part : pattern.parts())
      findConstants(*part);
  }

  const Expr& through(const Expr& expr) const {
    const Expr* definition =
        expr.kind == Expr::Kind::Variable ? rule_.variables[expr.variable].definition : nullptr;
    return definition ? through(*definition) : expr;
  }

  bool isConstant(const Expr& written) {
    const Expr& expr = through(written);
    if (expr.kind == Expr::Kind::Variable && expr.type.is(Type::Kind::Value))
      return constants_.contains(expr.variable);
    if (expr.kind != Expr::Kind::Build)
      return expr.kind == Expr::Kind::Literal || expr.kind == Expr::Kind::Variable;
    if (const auto known = folds_.find(&expr); known != folds_.end()) return known->second;
    return folds_[&expr] = std::ranges::all_of(expr.construction.arguments, [&](const auto& argument) {
             return isConstant(*argument.value);
           });
  }

  bool matches(const Pattern& pattern, const Expr& written) {
    if (budget_ == 0) return false;
    --budget_;
    const Expr& expr = through(written);
    const std::optional<VariableId> name =
        expr.kind == Expr::Kind::Variable ? std::optional(expr.variable) : std::nullopt;
    switch (pattern.kind) {
    case Kind::Wildcard: return true;
    case Kind::Bind: return names_.bind(pattern.variable, name);
    case Kind::As: return names_.bind(pattern.variable, name) && matches(*pattern.children[0], expr);
    case Kind::Shared: return matches(*pattern.children[0], expr);
    case Kind::Const:
      return !expr.type.isListOf(Type::Kind::Value) && isConstant(expr) &&
             matches(*pattern.children[0], expr);
    case Kind::Literal: return expr.kind == Expr::Kind::Literal && expr.literal == pattern.literal;
    case Kind::Run: return expr.kind == Expr::Kind::Spread && matches(*pattern.children[0], expr);
    case Kind::List:
      return expr.kind == Expr::Kind::List &&
             std::ranges::equal(pattern.children, expr.operands, [&](const Pattern* a, const Expr* b) {
               return (a->kind == Kind::Run) == (b->kind == Expr::Kind::Spread) && matches(*a, *b);
             });
    case Kind::Alternatives:
      return std::ranges::any_of(pattern.children, [&, before = names_](const Pattern* branch) {
        names_ = before;
        return matches(*branch, expr);
      });
    case Kind::Node:
      return expr.kind == Expr::Kind::Build && !isConstant(expr) &&
             matchesNode(pattern.node, expr.construction);
    default: return false;
    }
  }

  bool matchesNode(const NodePattern& node, const Construction& built) {
    if (node.op.schema != built.op.schema || node.op.any != built.op.any || !node.outputs.empty())
      return false;
    if (node.others == NodePattern::Others::MustBeDefault &&
        (!built.rests.empty() || built.arguments.size() != node.parameters.size()))
      return false;
    return inSomeOrder(node, names_, [&](bool swapped) {
      return std::ranges::all_of(node.parameters, [&](const ParameterPattern& parameter) {
        const auto argument = std::ranges::find(built.arguments, parameter.parameter ^ swapped,
                                                &Construction::Argument::parameter);
        return argument != built.arguments.end() &&
               (parameter.optional || !argument->value->type.is(Type::Kind::Optional)) &&
               matches(*parameter.pattern, *argument->value);
      });
    });
  }

  const Rule& rule_;
  std::set<VariableId> constants_;
  std::set<const Expr*> visited_;
  std::map<const Expr*, bool> folds_;
  Renaming names_;
  unsigned budget_ = 2000;
};

/// Whether the expression is never unknown.
bool isTotal(const Expr& expr, const Rule& rule, std::set<const Expr*>& visited) {
  using enum Expr::Kind;
  if (!visited.insert(&expr).second) return true;
  if (expr.kind == Variable)
    return !rule.variables[expr.variable].definition ||
           isTotal(*rule.variables[expr.variable].definition, rule, visited);
  return (expr.kind == Literal || expr.kind == List || expr.kind == Spread || expr.kind == Build) &&
         std::ranges::all_of(expr.children(),
                             [&](const Expr* child) { return isTotal(*child, rule, visited); });
}

bool isUnconditional(const Rule& rule) {
  return rule.guards.empty() && rule.matches.size() == 1 && !rule.matches[0].siblings &&
         rule.replacements.size() == 1;
}

/// A rule that builds nothing may match inner nodes that others use.
bool buildsNothing(const Rule& rule) {
  return std::ranges::none_of(rule.replacements,
                              [](const Replacement& r) { return r.with->kind == Expr::Kind::Build; });
}

bool shadows(const Rule& first, const Rule& second) {
  const bool goesFirst =
      std::tuple(first.priority, first.size, &second) > std::tuple(second.priority, second.size, &first);
  if (!goesFirst || first.matches[0].startsAtValue || first.replacements[0].readsTarget) return false;
  if (second.matches.size() != 1 || second.matches[0].siblings ||
      (second.opsets.bits & ~first.opsets.bits) != 0)
    return false;
  if (first.precision == Precision::Fast && second.precision != Precision::Fast) return false;
  return Coverage(buildsNothing(second) && !buildsNothing(first))
      .covers(*first.matches[0].pattern, *second.matches[0].pattern, true);
}

std::string nameOf(const Rule& rule) {
  return concat(quote(rule.name), rule.row.empty() ? "" : concat(" (", rule.row, ')'));
}

/// Finds the rules that a pattern may cover: those that have its rarest operator or literal.
class RuleIndex {
public:
  explicit RuleIndex(const RuleSet& set) {
    for (const Rule& rule : set.rules) {
      all_.push_back(&rule);
      add(*rule.matches[0].pattern, rule);
    }
  }

  /// Nothing once many rules that are alike have used up the budget.
  std::span<const Rule* const> candidatesFor(const Pattern& general) {
    const std::span<const Rule* const> rules = rarestIn(general);
    budget_ += 64;
    if (rules.size() > budget_) return {};
    budget_ -= rules.size();
    return rules;
  }

private:
  /// 0 for a pattern that is neither.
  static size_t keyOf(const Pattern& pattern) {
    if (pattern.kind == Kind::Literal) return std::hash<Literal>()(pattern.literal) * 2 + 1;
    return pattern.kind == Kind::Node ? reinterpret_cast<size_t>(pattern.node.op.schema) : 0;
  }

  void add(const Pattern& pattern, const Rule& rule) {
    if (const size_t key = keyOf(pattern); key != 0)
      if (auto& rules = byKey_[key]; rules.empty() || rules.back() != &rule) rules.push_back(&rule);
    for (const Pattern* part : pattern.parts())
      add(*part, rule);
  }

  std::span<const Rule* const> rarestIn(const Pattern& pattern) {
    std::span<const Rule* const> rarest = keyOf(pattern) != 0 ? byKey_[keyOf(pattern)] : all_;
    if (pattern.kind == Kind::Alternatives) return rarest;
    for (const Pattern* part : pattern.parts())
      if (const auto rules = rarestIn(*part); rules.size() < rarest.size()) rarest = rules;
    return rarest;
  }

  std::vector<const Rule*> all_;
  std::unordered_map<size_t, std::vector<const Rule*>> byKey_;
  size_t budget_ = 100'000;
};

} // namespace

void warnAboutRules(const RuleSet& set, syntax::Messages& messages) {
  // The search tries every lowering, and ends whatever they build.
  if (set.isLowering) return;
  std::set<const Rule*> shadowed;
  RuleIndex index(set);
  for (const Rule& rule : set.rules) {
    if (!isUnconditional(rule)) continue;
    const Replacement& replacement = rule.replacements[0];
    if (!set.once && replacement.readsTarget && replacement.with->kind == Expr::Kind::Build)
      messages
          .warning(replacement.span,
                   concat("rule ", nameOf(rule), " keeps what it matches, so it would never stop"))
          .note(rule.matches[0].span,
                "add a 'where' that fails afterwards, or put the rule in a set with 'once'");
    else if (const Expr* again = set.once ? nullptr : Rematch(rule).findIn(*replacement.with))
      messages
          .warning(again->span, concat("rule ", nameOf(rule),
                                       " always matches its own replacement, so it would never stop"))
          .note(rule.matches[0].span,
                "add a 'where' that the replacement fails, or put the rule in a set with 'once'");

    if (std::set<const Expr*> visited; !isTotal(*rule.replacements[0].with, rule, visited)) continue;
    for (const Rule* other : index.candidatesFor(*rule.matches[0].pattern))
      if (shadows(rule, *other) && shadowed.insert(other).second)
        messages
            .warning(other->matches[0].span, concat("rule ", nameOf(*other), " is shadowed by ", nameOf(rule),
                                                    ", which is tried first and matches all that it does"))
            .note(rule.matches[0].span, "that rule's pattern is here; a higher 'priority' goes first");
  }
}

} // namespace graft::sema

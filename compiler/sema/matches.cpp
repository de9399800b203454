#include "compiler/sema/matches.h"

#include "compiler/sema/expressions.h"
#include "compiler/sema/patterns.h"
#include "compiler/sema/typing.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace graft::sema {
namespace {

using syntax::Node;
using Kind = Pattern::Kind;
using Variables = std::set<VariableId>;

constexpr uint64_t combinationLimit = 65536;

/// The patterns are this checker's own until the rule is done.
Pattern& edit(const Pattern* pattern) { return const_cast<Pattern&>(*pattern); }

/// The top of each alternative.
std::vector<const Pattern*> rootsOf(const Pattern& pattern) {
  if (isWrapper(pattern)) return rootsOf(*pattern.children[0]);
  if (pattern.kind != Kind::Alternatives) return {&pattern};
  std::vector<const Pattern*> roots;
  for (const Pattern* branch : pattern.children)
    std::ranges::copy(rootsOf(*branch), std::back_inserter(roots));
  return roots;
}

/// A variable that always names what the pattern matches.
std::optional<VariableId> nameOf(const Pattern& pattern) {
  if (pattern.kind == Kind::Bind || pattern.kind == Kind::As) return pattern.variable;
  return isWrapper(pattern) || pattern.kind == Kind::Const ? nameOf(*pattern.children[0]) : std::nullopt;
}

void addVariables(const Pattern& pattern, Variables& variables) {
  if (pattern.kind == Kind::Bind || pattern.kind == Kind::As) variables.insert(pattern.variable);
  if (pattern.node.others == NodePattern::Others::Bound) variables.insert(pattern.node.rest);
  for (const Capture& capture : pattern.captures)
    variables.insert(capture.list);
  for (const Pattern* part : pattern.parts())
    addVariables(*part, variables);
}

/// The places of a node's operands that cannot be absent, in order.
std::vector<const Pattern**> operandsOf(const Pattern* root) {
  std::vector<const Pattern**> operands;
  for (ParameterPattern& parameter : edit(root).node.parameters) {
    if (!asInput(*root->node.op.schema, parameter.parameter) || parameter.optional) continue;
    if (parameter.pattern->type.is(Type::Kind::Value)) {
      operands.push_back(&parameter.pattern);
      continue;
    }
    for (const Pattern*& element : edit(parameter.pattern).children)
      if (element->type.is(Type::Kind::Value)) operands.push_back(&element);
  }
  return operands;
}

unsigned sizeOf(const Pattern& pattern) {
  unsigned size = pattern.kind == Kind::Node;
  for (const Pattern* part : pattern.parts())
    size = pattern.kind == Kind::Alternatives ? std::max(size, sizeOf(*part)) : size + sizeOf(*part);
  return size;
}

uint64_t combinationsOf(const Pattern& pattern) {
  uint64_t count = pattern.kind != Kind::Alternatives;
  for (const Pattern* part : pattern.parts())
    count =
        std::min(combinationLimit + 1, pattern.kind == Kind::Alternatives ? count + combinationsOf(*part)
                                                                          : count * combinationsOf(*part));
  return count;
}

bool hasCall(const Node& node) {
  return node.is(Node::Kind::Call) || std::ranges::any_of(node.children, hasCall);
}

bool isOperator(const Pattern* root) { return root->kind == Kind::Node; }

class MatchChecker {
public:
  MatchChecker(Body& body, Scope& scope, bool isOnlyClause)
      : body_(body), scope_(scope), patterns_(body), names_(patterns_.names), isOnlyClause_(isOnlyClause) {}

  MatchClause check(const Node& clause, bool needsResult) {
    names_.bound.always.clear();
    results_.clear();
    MatchClause match{.span = clause.span, .siblings = clause[0].is(Node::Kind::Star)};
    if (match.siblings) names_.beginRepetition();
    const size_t errors = body_.compilation.messages.errorCount();
    Pattern* pattern = patterns_.check(clause[1], {}, scope_);
    std::vector<const Pattern*> roots = rootsOf(*pattern);
    match.startsAtValue = !std::ranges::all_of(roots, isOperator);
    if (match.startsAtValue) {
      if (errors == body_.compilation.messages.errorCount() && !body_.failed())
        checkValueRoots(clause, roots);
      roots.clear();
    }

    if (match.siblings) match.anchor = chooseAnchor(roots, clause[1].span);
    if (clause[0].is(Node::Kind::Tuple))
      nameOutputs(clause[0], roots);
    else
      pattern = nameResult(pattern, match.siblings ? clause[0][0] : clause[0], needsResult);
    match.pattern = pattern;
    if (match.startsAtValue) markAsResult(*pattern);
    if (clause.children.size() > 2) deferGroupKey(clause[2], match);
    if (match.siblings) match.captures = names_.endRepetition(/*mayBeEmpty=*/false);
    if (match.siblings && !roots.empty() && !body_.failed()) warnOfListAsAnchor(match, *roots[0]);
    alwaysByClause_.push_back(names_.bound.always);
    always_.insert(names_.bound.always.begin(), names_.bound.always.end());
    return match;
  }

  void finish(std::vector<MatchClause>& matches) {
    names_.finish(always_);
    for (auto& [name, binding] : scope_.names)
      if (binding.variable) binding.variable = names_.current(*binding.variable);
    if (!body_.failed()) checkConnected(matches);
    uint64_t combinations = 1;
    for (const MatchClause& match : matches) {
      combinations *= combinationsOf(*match.pattern);
      if (combinations <= combinationLimit) continue;
      body_.error(match.span, concat("the alternatives combine in too many ways: the limit is ",
                                     combinationLimit, "; split the rule"));
      break;
    }
    patterns_.checkGuards();
    for (const PendingKey& key : keys_)
      matches[key.clause].groupKey =
          body_.limitDepth(body_.concrete(ExpressionChecker(body_, key.scope).check(*key.written)));
  }

  /// The named results of the last clause.
  const Expr* result(Span span) {
    std::vector<const Expr*> parts;
    for (const VariableId variable : results_) {
      const Expr* part = body_.read(names_.current(variable), span);
      if (results_.size() == 1) return part;
      parts.push_back(
          part->type.is(Type::Kind::List) ? body_.make(Expr::Kind::Spread, part->type, span, {part}) : part);
    }
    if (!parts.empty()) return body_.list(std::move(parts), span);
    return body_.failed() ? nullptr
                          : body_.refuse(span, "this match names no output, so there is nothing to replace");
  }

private:
  /// A `group by`, which waits until the types of all variables are settled.
  struct PendingKey {
    size_t clause;
    const Node* written;
    Scope scope;
  };

  void checkValueRoots(const Node& clause, const std::vector<const Pattern*>& roots) {
    const Span span = clause[1].span;
    if (clause[0].is(Node::Kind::Star) || clause[0].is(Node::Kind::Tuple))
      body_.error(span, "a match of several results must start at an operator, in each of its alternatives");
    else if (!isOnlyClause_ &&
             std::ranges::any_of(roots, [](const Pattern* root) { return matchesNode(*root); }))
      body_.error(span,
                  "beside other matches, one must start at an operator in all of its alternatives or none");
    for (const Pattern* root : roots)
      if (root->kind == Kind::Bind && llvm::isUpper(body_.variables[root->variable].name.front()))
        body_.error(root->span, "an operator's pattern needs its operands in parentheses");
  }

  /// The value at which a match starts can be replaced, under each of its names.
  void markAsResult(const Pattern& pattern) {
    if (pattern.kind == Kind::Bind || pattern.kind == Kind::As) body_.facts[pattern.variable].result = true;
    if (isWrapper(pattern) || pattern.kind == Kind::Const) markAsResult(*pattern.children[0]);
    if (pattern.kind == Kind::Alternatives)
      for (const Pattern* branch : pattern.children)
        markAsResult(*branch);
  }

  void deferGroupKey(const Node& written, const MatchClause& match) {
    if (!match.siblings) {
      body_.error(written.span,
                  "'group by' sorts the users that 'match *names =' finds, and this finds one node");
      return;
    }
    Scope elements = scope_;
    for (auto& [name, binding] : elements.names)
      if (binding.variable) binding.variable = names_.current(*binding.variable);
    keys_.push_back({alwaysByClause_.size(), &written, std::move(elements)});
  }

  /// In `match *ys = Relu(parts)`, all users share the first operand, so `parts` would have to repeat one
  /// value.
  void warnOfListAsAnchor(const MatchClause& match, const Pattern& root) {
    const Pattern& first = **operandsOf(&root).front();
    if (nameOf(first) != match.anchor) return;
    Variables inside;
    addVariables(first, inside);
    for (const Capture& capture : match.captures) {
      if (!inside.contains(capture.element) || always_.contains(match.anchor)) continue;
      const Variable& list = body_.variables[capture.list];
      body_.compilation.messages
          .warning(first.span, concat("'match *' finds the users of one value, but ", quote(list.name),
                                      " is a list, so this matches only if all its items are the same"))
          .note(list.span, "it is bound here; 'users' can ask about each item in a 'where'");
    }
  }

  Pattern* nameResult(Pattern* pattern, const Node& name, bool needsResult) {
    if (name.isPlainName()) {
      pattern = patterns_.named(pattern, name.span, {}, scope_);
    } else if (!name.is(Node::Kind::Omitted)) {
      body_.error(name.span, "before '=' comes a name, '*names', or '(a, b)' for several outputs");
      patterns_.check(name, {}, scope_);
    }
    if (needsResult && pattern->kind != Kind::As)
      pattern = patterns_.named(
          pattern, names_.declare("result", Type::Kind::Value,
                                  {pattern->span.file, pattern->span.begin, pattern->span.begin}));
    if (pattern->kind == Kind::As || pattern->kind == Kind::Bind) results_ = {pattern->variable};
    return pattern;
  }

  std::vector<Slot> checkOutputs(const Node& tuple) {
    std::vector<Slot> outputs(tuple.children.size());
    results_.clear();
    for (size_t at = 0; at < outputs.size(); ++at) {
      const Node& written = tuple[at];
      if (written.is(Node::Kind::Star))
        outputs[at].pattern = patterns_.checkElement(written, Type::Kind::Value, scope_);
      else
        patterns_.checkSlot(outputs[at], written, {}, scope_);
      const Pattern& pattern = *outputs[at].pattern;
      const std::optional<VariableId> name =
          nameOf(pattern.kind == Kind::Run ? *pattern.children[0] : pattern);
      if (hasCall(written) || pattern.kind == Kind::Each ||
          (!name && pattern.kind != Kind::Wildcard && pattern.kind != Kind::Run))
        body_.error(written.span, "an output is matched by a name, '_' or '*names'");
      if (!name) continue;
      body_.facts[*name].result = true;
      results_.push_back(*name);
    }
    return outputs;
  }

  void nameOutputs(const Node& tuple, const std::vector<const Pattern*>& roots) {
    const auto runs = std::ranges::count(tuple.children, Node::Kind::Star, &Node::kind);
    for (const Node& output : tuple.children) {
      const Node& name = output.is(Node::Kind::Star) ? output[0] : output;
      if (runs > 1 && (!name.isPlainName() || name.name() == "_"))
        body_.error(output.span, "among several runs of outputs, each part is a plain name");
    }
    if (roots.empty()) checkOutputs(tuple);
    for (const Pattern* root : roots) {
      edit(root).node.outputs = checkOutputs(tuple);
      const OpSchema& schema = *root->node.op.schema;
      if (std::ssize(tuple.children) - runs > schema.maxOutputs)
        body_.error(tuple.span, concat(schema.name, " has only ", counted(schema.maxOutputs, "output")));
    }
  }

  /// An operand that an earlier clause has bound and that every alternative has, one that is not constant if
  /// possible.
  std::optional<VariableId> earlierOperand(const std::vector<const Pattern*>& roots) const {
    std::optional<VariableId> found;
    for (const Pattern** operand : operandsOf(roots[0])) {
      const std::optional<VariableId> name = nameOf(**operand);
      const auto hasIt = [&](const Pattern* root) {
        return std::ranges::any_of(operandsOf(root),
                                   [&](const Pattern** other) { return nameOf(**other) == name; });
      };
      if (!name || !always_.contains(*name) || !std::ranges::all_of(roots, hasIt)) continue;
      if ((*operand)->kind != Kind::Const) return name;
      if (!found) found = name;
    }
    return found;
  }

  VariableId chooseAnchor(const std::vector<const Pattern*>& roots, Span span) {
    if (roots.empty()) return 0;
    if (const std::optional<VariableId> earlier = earlierOperand(roots)) return *earlier;

    std::vector<const Pattern**> firsts;
    for (const Pattern* root : roots) {
      const std::vector<const Pattern**> operands = operandsOf(root);
      if (operands.empty()) {
        body_.error(root->span,
                    "'match *' finds the users of one value, so the operator needs a single operand for it");
        return 0;
      }
      firsts.push_back(operands.front());
    }
    std::optional<VariableId> anchor = nameOf(**firsts[0]);
    if (!anchor ||
        std::ranges::any_of(firsts, [&](const Pattern** first) { return nameOf(**first) != anchor; })) {
      anchor = names_.declare("operand", Type::Kind::Value, span);
      for (const Pattern** first : firsts)
        *first = patterns_.named(&edit(*first), *anchor);
    }
    body_.facts[*anchor].used = true;
    Variables shared;
    for (const Pattern** first : firsts)
      addVariables(**first, shared);
    for (const VariableId variable : shared)
      names_.share(variable);
    return *anchor;
  }

  void checkConnected(const std::vector<MatchClause>& matches) {
    std::vector<size_t> reached{0};
    const auto sharesValue = [&](size_t a, size_t b) {
      return std::ranges::any_of(alwaysByClause_[a], [&](VariableId variable) {
        return alwaysByClause_[b].contains(variable) &&
               mentions(body_.variables[variable].type, Type::Kind::Value);
      });
    };
    for (size_t next = 0; next < reached.size(); ++next)
      for (size_t clause = 0; clause < matches.size(); ++clause)
        if (std::ranges::count(reached, clause) == 0 && sharesValue(reached[next], clause))
          reached.push_back(clause);
    for (size_t clause = 0; clause < matches.size(); ++clause)
      if (std::ranges::count(reached, clause) == 0)
        body_
            .error(matches[clause].span,
                   "this match is not connected to the first: they must share a value, in every alternative")
            .note(matches[0].span, "the first match is here");
  }

  Body& body_;
  Scope& scope_;
  PatternChecker patterns_;
  PatternNames& names_;
  const bool isOnlyClause_;
  std::vector<PendingKey> keys_;
  std::vector<Variables> alwaysByClause_;
  Variables always_;
  std::vector<VariableId> results_;
};

} // namespace

const Expr* checkMatches(Body& body, Scope& scope, std::span<const Node* const> clauses, bool needsResult,
                         Rule& rule) {
  MatchChecker checker(body, scope, clauses.size() == 1);
  for (const Node* clause : clauses) {
    rule.matches.push_back(checker.check(*clause, needsResult && clause == clauses.back()));
    rule.size += sizeOf(*rule.matches.back().pattern);
  }
  checker.finish(rule.matches);
  return needsResult ? checker.result(clauses.back()->span) : nullptr;
}

void checkUnusedPattern(Compilation& compilation, Definition& definition) {
  // Without an operator in it, nothing says what the pattern is matched against.
  if (!hasCall(definition.item->body)) return;
  Body body(compilation);
  Scope scope{definition.module};
  PatternChecker patterns(body);
  Slot slot;
  patterns.inlineNamed(definition, definition.item->name, nullptr, {.slot = &slot}, scope);
  patterns.names.finish(patterns.names.bound.always);
  patterns.checkGuards();
  body.finish();
}

} // namespace graft::sema

#include "compiler/syntax/expectation.h"

#include <Parser.h>
#include <Vocabulary.h>
#include <algorithm>
#include <atn/ATN.h>
#include <atn/RuleStartState.h>
#include <atn/RuleTransition.h>

namespace graft::syntax {
namespace {

namespace atn = antlr4::atn;

/// Grammar rules and tokens, as an author knows them.
constexpr std::pair<std::string_view, std::string_view> phrases[] = {
    {"body", "an expression"},
    {"expression", "an expression"},
    {"disjunction", "an expression"},
    {"conjunction", "an expression"},
    {"negation", "an expression"},
    {"comparison", "an expression"},
    {"coalescence", "an expression"},
    {"sum", "an expression"},
    {"product", "an expression"},
    {"factor", "an expression"},
    {"primary", "an expression"},
    {"element", "an expression"},
    {"argument", "an expression"},
    {"pattern", "a pattern"},
    {"prefixedPattern", "a pattern"},
    {"typedPattern", "a pattern"},
    {"patternElement", "a pattern"},
    {"patternArgument", "a pattern"},
    {"type", "a type"},
    {"tensorType", "a type"},
    {"name", "a name"},
    {"parameterName", "a name"},
    {"parameter", "a name"},
    {"target", "a name"},
    {"targetElement", "a name"},
    {"hint", "a name"},
    {"reference", "an operator"},
    {"optionValue", "a value"},
    {"literal", "a number"},
    {"INTEGER", "a whole number"},
    {"STRING", "a string"},
    {"RESULT", "the block's result"},
};

std::string_view phraseFor(std::string_view name) {
  const auto* found = std::ranges::find(phrases, name, &std::pair<std::string_view, std::string_view>::first);
  return found == std::end(phrases) ? "" : found->second;
}

/// Where to go on when each of the rules that have been entered ends.
using Returns = std::vector<const atn::ATNState*>;

/// A way to take the next token.
struct Step {
  const atn::Transition* transition;
  Returns returns;
  /// The outermost phrase that the token would start.
  std::string_view phrase;
};

class Frontier {
public:
  explicit Frontier(const antlr4::Parser& parser) : parser_(&parser) {}

  /// Ends, because the grammar has no left recursion and no loop over nothing.
  void add(const atn::ATNState* state, const Returns& returns, std::string_view phrase = "") {
    if (state->getStateType() == atn::ATNStateType::RULE_STOP) {
      if (returns.empty())
        couldEnd = true;
      else
        add(returns.back(), Returns(returns.begin(), returns.end() - 1));
      return;
    }
    for (const auto& transition : state->transitions) {
      if (transition->getTransitionType() == atn::TransitionType::RULE)
        enter(static_cast<const atn::RuleTransition&>(*transition), returns, phrase);
      else if (transition->isEpsilon())
        add(transition->target, returns, phrase);
      else
        steps.push_back({transition.get(), returns, phrase});
    }
  }

  std::vector<std::string> choices() const {
    std::vector<std::string> result;
    for (const Step& step : steps) {
      for (const auto type : step.transition->label().toList()) {
        const std::string choice = step.phrase.empty() ? describe(type) : std::string(step.phrase);
        if (std::ranges::find(result, choice) == result.end()) result.push_back(choice);
      }
    }
    return result;
  }

  std::vector<Step> steps;
  bool couldEnd = false;

private:
  void enter(const atn::RuleTransition& call, Returns returns, std::string_view phrase) {
    returns.push_back(call.followState);
    add(call.target, returns, phrase.empty() ? phraseFor(parser_->getRuleNames()[call.ruleIndex]) : phrase);
  }

  std::string describe(size_t type) const {
    std::string spelling(parser_->getVocabulary().getLiteralName(type));
    // ANTLR escapes question marks, for fear of trigraphs.
    constexpr std::string_view escaped = "\\u003F";
    for (size_t at = spelling.find(escaped); at != std::string::npos; at = spelling.find(escaped))
      spelling.replace(at, escaped.size(), "?");
    return spelling.empty() ? std::string(phraseFor(parser_->getVocabulary().getSymbolicName(type)))
                            : spelling;
  }

  const antlr4::Parser* parser_;
};

} // namespace

Expectation findExpectation(const antlr4::Parser& parser, size_t rule, std::span<const Token> tokens,
                            size_t start) {
  Frontier frontier(parser);
  frontier.add(parser.getATN().ruleToStartState[rule], {});
  for (size_t at = start;; ++at) {
    // Its first word could be a name, but the next item is no part of this one.
    if (at > start && startsItem(tokens, at)) return {at, frontier.choices(), frontier.couldEnd};
    Frontier next(parser);
    for (const Step& step : frontier.steps)
      if (step.transition->matches(tokens[at].type, 0, parser.getATN().maxTokenType))
        next.add(step.transition->target, step.returns);
    if (next.steps.empty() && !next.couldEnd) return {at, frontier.choices(), frontier.couldEnd};
    frontier = std::move(next);
  }
}

} // namespace graft::syntax

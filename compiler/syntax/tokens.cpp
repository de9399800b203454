#include "compiler/syntax/tokens.h"

#include <algorithm>
#include <utility>

namespace graft::syntax {
namespace {

constexpr std::string_view reserved[] = {"match", "where",  "let", "replace", "example", "with", "as",
                                         "const", "shared", "if",  "else",    "for",     "in",   "is",
                                         "and",   "or",     "not", "none",    "true",    "false"};
constexpr std::string_view items[] = {"rule", "ruleset", "pattern", "fn",    "native", "ops",
                                      "op",   "import",  "onnx",    "param", "target"};
constexpr std::string_view targetLines[] = {"allow", "forbid", "avoid", "require"};

bool isAmong(const Token& token, std::span<const std::string_view> words) {
  return std::ranges::find(words, token.text()) != words.end();
}

/// Whether `tokens[at]`, which follows an operand, cannot be more of the same expression.
bool mustStartExpression(std::span<const Token> tokens, size_t at) {
  const Token& token = tokens[at];
  if (token.is("not")) return !tokens[at + 1].is("in");
  if (token.is("const")) return true;
  if (token.is("(")) return tokens[at - 1].kind != Token::Kind::Name;
  return token.kind == Token::Kind::Name || token.kind == Token::Kind::Literal;
}

/// Where the result of the block that opens at `tokens[open]` starts. If `(`, `[` or `-` could either start
/// it or continue the last `let`, the last one that starts a line does, or else the last of all.
size_t findResult(std::span<const Token> tokens, size_t open) {
  size_t certain = 0;
  size_t possible = 0;
  size_t at = open + 1;
  for (int depth = 0;
       tokens[at].kind != Token::Kind::End && !tokens[at].closesBlock() && !tokens[at].opensBlock(); ++at) {
    const Token& token = tokens[at];
    if (depth == 0 && token.is("let")) {
      certain = possible = 0;
    } else if (depth == 0 && certain == 0 && tokens[at - 1].endsOperand()) {
      if (mustStartExpression(tokens, at))
        certain = at;
      else if ((token.opens() || token.is("-")) &&
               (token.startsLine || !possible || !tokens[possible].startsLine))
        possible = at;
    }
    depth += token.opens() - token.closes();
  }
  return certain ? certain : possible ? possible : at;
}

} // namespace

std::span<const std::string_view> reservedWords() { return reserved; }
std::span<const std::string_view> itemWords() { return items; }
std::span<const std::string_view> clauseWords() { return reservedWords().first(5); }
std::span<const std::string_view> targetLineWords() { return targetLines; }

bool startsItem(std::span<const Token> tokens, size_t at) {
  if (!tokens[at].startsLine || !isAmong(tokens[at], items)) return false;
  return tokens[at + 1].kind == Token::Kind::Name || tokens[at + 1].kind == Token::Kind::Literal;
}

bool startsClause(std::span<const Token> tokens, size_t at) {
  // As a name, it could not follow an operand.
  if (tokens[at].is("assume")) return at > 0 && (tokens[at - 1].endsOperand() || tokens[at - 1].is("{"));
  return isAmong(tokens[at], clauseWords()) && !tokens[at + 1].is("=") &&
         (at == 0 || !tokens[at - 1].is("."));
}

void markGraphBraces(std::span<Token> tokens) {
  // For each open bracket, whether it belongs to a graph.
  std::vector<bool> parentheses, braces;
  const Token *previous = nullptr, *beforePrevious = nullptr;
  bool followsInputs = false;
  const auto pop = [](std::vector<bool>& open) {
    const bool last = !open.empty() && open.back();
    if (!open.empty()) open.pop_back();
    return last;
  };
  for (Token& token : tokens) {
    if (token.kind == Token::Kind::Comment) continue;
    // `rule graph (once) {` is none.
    if (token.is("("))
      parentheses.push_back(previous && previous->is("graph") &&
                            !(beforePrevious && beforePrevious->is("rule")));
    if (token.is("{")) braces.push_back(token.isOfGraph = followsInputs);
    if (token.is("}")) token.isOfGraph = pop(braces);
    // A graph holds no clause, so one that was left open ends there.
    if (token.startsLine && isAmong(token, clauseWords()))
      while (!braces.empty() && braces.back())
        braces.pop_back();
    followsInputs = token.is(")") && pop(parentheses);
    beforePrevious = std::exchange(previous, &token);
  }
}

std::vector<Token> prepareForParser(std::span<const Token> tokens, size_t resultType, size_t colonType) {
  std::vector<Token> code;
  std::ranges::copy_if(tokens, std::back_inserter(code),
                       [](const Token& t) { return t.kind != Token::Kind::Comment; });

  std::vector<Token> prepared;
  prepared.reserve(code.size());
  std::vector<bool> openIsSubscript;
  size_t result = code.size();
  for (size_t at = 0; at < code.size(); ++at) {
    const Token& token = code[at];
    const auto [file, begin, end] = token.span;
    if (at == result) prepared.push_back({Token::Kind::ResultMark, {file, begin, begin}, resultType});
    if (token.is("{") && at > 0 && code[at - 1].is("=") && code[at + 1].is("let"))
      result = findResult(code, at);

    if (token.opens()) openIsSubscript.push_back(token.is("[") && at > 0 && prepared.back().endsOperand());
    if (token.closes() && !openIsSubscript.empty()) openIsSubscript.pop_back();
    if (token.is("::") && !openIsSubscript.empty() && openIsSubscript.back()) {
      prepared.push_back({Token::Kind::Symbol, {file, begin, begin + 1}, colonType, token.startsLine});
      prepared.push_back({Token::Kind::Symbol, {file, begin + 1, end}, colonType});
    } else {
      prepared.push_back(token);
    }
  }
  return prepared;
}

} // namespace graft::syntax

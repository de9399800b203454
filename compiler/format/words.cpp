#include "compiler/format/words.h"

#include <algorithm>
#include <set>
#include <utility>

namespace graft::format {
namespace {

using syntax::Token;

std::vector<Word> attachComments(std::span<const Token> tokens) {
  std::vector<Word> words;
  std::vector<Comment> above;
  uint32_t previousEnd = 0;
  for (const Token& token : tokens) {
    const std::string_view gap = token.span.file->text().substr(previousEnd, token.span.begin - previousEnd);
    const bool afterBlankLine = std::ranges::count(gap, '\n') > 1;
    previousEnd = token.span.end;
    const std::string_view text = token.text().substr(0, token.text().find_last_not_of(" \t\f") + 1);
    if (token.kind != Token::Kind::Comment)
      words.push_back({token, std::exchange(above, {}), {}, afterBlankLine});
    else if (token.startsLine)
      above.push_back({text, afterBlankLine});
    else
      words.back().commentAfter = text;
  }
  return words;
}

std::vector<Statement> findStatements(const syntax::File& file, const std::vector<Word>& words) {
  std::set<uint32_t> items;
  std::set<uint32_t> others, assumptions;
  for (const syntax::Item& item : file.items) {
    items.insert(item.span.begin);
    if (item.kind == syntax::Item::Kind::Rule || item.kind == syntax::Item::Kind::Target)
      for (const syntax::Node& clause : item.parts)
        (clause.is(syntax::Node::Kind::Assume) ? assumptions : others).insert(clause.span.begin);
    for (const syntax::Node& part : item.body.children)
      if (part.is(syntax::Node::Kind::Let)) others.insert(part.span.begin);
  }
  for (const Token& token : prepareForParser(file.tokens, 0, 0))
    if (token.kind == Token::Kind::ResultMark) others.insert(token.span.begin);

  std::vector<Statement> statements;
  bool inTarget = false;
  for (size_t at = 0; at + 1 < words.size(); ++at) {
    const Token& token = words[at].token;
    const bool startsItem = items.contains(token.span.begin);
    if (startsItem) inTarget = token.is("target");
    const bool isAssumption = assumptions.contains(token.span.begin);
    if (startsItem || isAssumption || others.contains(token.span.begin) || token.closesBlock() ||
        words[at - 1].token.opensBlock())
      statements.push_back({at, at, startsItem, isAssumption, !startsItem && inTarget});
    ++statements.back().end;
  }
  return statements;
}

class Spacer {
public:
  Spacer(std::vector<Word>& words, const Statement& statement) : words_(words), statement_(statement) {}

  void run() {
    for (size_t at = statement_.begin; at < statement_.end; ++at) {
      const Token& token = words_[at].token;
      words_[at].spaced = at > statement_.begin && isSpaced(at);
      if (token.opens() && !token.opensBlock()) open_.push_back(at);
      if (!token.closes() || token.closesBlock()) continue;
      words_[open_.back()].partner = at;
      open_.pop_back();
    }
  }

private:
  bool followsAssume(size_t at) const { return at == statement_.begin + 1 && statement_.isAssumption; }
  bool followsOperand(size_t at) const {
    return at > statement_.begin && words_[at - 1].token.endsOperand() && !followsAssume(at);
  }
  bool isHeadOf(std::string_view item) const {
    return statement_.startsItem && open_.empty() && words_[statement_.begin].token.is(item);
  }

  bool isSpaced(size_t at) const {
    const Token& before = words_[at - 1].token;
    const Token& token = words_[at].token;
    const bool inSubscript =
        !open_.empty() && words_[open_.back()].token.is("[") && followsOperand(open_.back());
    if (followsAssume(at)) return true;
    if (isHeadOf("target")) return !before.is("-") && !token.is("-");
    if (at == statement_.begin + 1 && statement_.isTargetLine) return true;
    // Together they would be another token.
    if (before.is(":") && token.is(":")) return true;
    if (before.is(":")) return !inSubscript;
    if (token.is("..")) return before.is("=");
    for (const std::string_view tight : {")", "]", ",", "?", ":", "::", "."})
      if (token.is(tight)) return false;
    for (const std::string_view tight : {"(", "[", "~", "**", "::", ".", ".."})
      if (before.is(tight)) return false;
    if (isHeadOf("ruleset") && (before.is("-") || token.is("-"))) return false;
    if (before.is("-") || before.is("*")) return followsOperand(at - 1);
    if (token.is("(")) return before.kind != Token::Kind::Name || isHeadOf("rule") || isHeadOf("ruleset");
    return !token.is("[") || !followsOperand(at);
  }

  std::vector<Word>& words_;
  const Statement& statement_;
  std::vector<size_t> open_;
};

} // namespace

Words splitIntoWords(const syntax::File& file) {
  Words result{attachComments(file.tokens)};
  result.statements = findStatements(file, result.words);
  for (const Statement& statement : result.statements)
    Spacer(result.words, statement).run();
  return result;
}

} // namespace graft::format

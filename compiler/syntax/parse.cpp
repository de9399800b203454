#include "compiler/syntax/parse.h"

#include "compiler/syntax/ast_builder.h"
#include "compiler/syntax/syntax_error.h"
#include "grammar/RulesLexer.h"
#include "grammar/RulesParser.h"
#include "runtime/support/text.h"

namespace graft::syntax {
namespace {

using grammar::RulesLexer;
using grammar::RulesParser;

Token::Kind kindOf(size_t type, std::string_view text) {
  switch (type) {
  case RulesLexer::EOF: return Token::Kind::End;
  case RulesLexer::NAME: return Token::Kind::Name;
  case RulesLexer::COMMENT: return Token::Kind::Comment;
  case RulesLexer::INVALID: return Token::Kind::Invalid;
  case RulesLexer::INTEGER:
  case RulesLexer::FLOAT:
  case RulesLexer::STRING: return Token::Kind::Literal;
  default: break;
  }
  if (text[0] < 'a' || text[0] > 'z') return Token::Kind::Symbol;
  if (text == "none" || text == "true" || text == "false") return Token::Kind::Literal;
  return std::ranges::count(reservedWords(), text) ? Token::Kind::Reserved : Token::Kind::Name;
}

/// `group` and `by` are keywords only side by side after a `match`. In a block, they could be the end of a
/// `let` and the start of the result.
void markGroupBy(std::vector<Token>& tokens) {
  bool inMatch = false;
  Token* before = nullptr;
  for (Token& token : tokens) {
    if (token.kind == Token::Kind::Comment) continue;
    if (before && !token.is("=") && (before->is("match") || before->is("let"))) inMatch = before->is("match");
    if (inMatch && before->is("group") && token.is("by")) before->kind = token.kind = Token::Kind::Reserved;
    before = &token;
  }
}

std::vector<Token> tokenize(const SourceFile& source) {
  // With one stand-in for each byte outside ASCII, the lexer's positions are byte offsets.
  std::string ascii(source.text());
  std::ranges::replace_if(ascii, [](unsigned char byte) { return byte >= 0x80; }, '\x7f');
  antlr4::ANTLRInputStream input(ascii);
  RulesLexer lexer(&input);

  std::vector<Token> tokens;
  size_t lastLine = 0;
  while (tokens.empty() || tokens.back().kind != Token::Kind::End) {
    const std::unique_ptr<antlr4::Token> token = lexer.nextToken();
    const Span span{&source, static_cast<uint32_t>(token->getStartIndex()),
                    static_cast<uint32_t>(token->getStopIndex() + 1)};
    tokens.push_back(
        {kindOf(token->getType(), span.text()), span, token->getType(), token->getLine() != lastLine});
    lastLine = token->getLine();
  }
  markGraphBraces(tokens);
  markGroupBy(tokens);
  return tokens;
}

std::vector<std::unique_ptr<antlr4::Token>> forAntlr(std::span<const Token> tokens) {
  std::vector<std::unique_ptr<antlr4::Token>> result;
  result.reserve(tokens.size());
  for (const Token& token : tokens)
    result.push_back(std::make_unique<antlr4::CommonToken>(token.type));
  return result;
}

/// The `##` lines right above `item`.
std::string docAbove(Span item, std::span<const Token> tokens) {
  auto token = std::ranges::lower_bound(tokens, item.begin, {}, [](const Token& t) { return t.span.begin; });
  std::string doc;
  for (bool last = true; token != tokens.begin();) {
    --token;
    if (token->kind != Token::Kind::Comment || !token->startsLine) break;
    std::string_view line = token->text();
    if (!line.starts_with("##")) continue;
    line.remove_prefix(line.starts_with("## ") ? 3 : 2);
    doc = concat(line.substr(0, line.find_last_not_of(" \t") + 1), last ? "" : "\n", doc);
    last = false;
  }
  return doc;
}

class Parser {
public:
  Parser(std::span<const Token> tokens, Messages& messages)
      : tokens_(prepareForParser(tokens, RulesParser::RESULT, RulesParser::COLON)),
        source_(forAntlr(tokens_)),
        stream_(&source_),
        parser_(&stream_),
        messages_(messages) {
    stream_.fill();
    parser_.removeErrorListeners();
    parser_.setErrorHandler(std::make_shared<antlr4::BailErrorStrategy>());
    parser_.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(
        antlr4::atn::PredictionMode::SLL);
  }

  std::vector<Item> parseItems() {
    std::vector<Item> items;
    if (!checkBrackets()) return items;
    while (!atEnd()) {
      const size_t start = at_;
      if (!atItemWord()) {
        reportSyntaxError(tokens_, at_, {at_, {}, true}, false, messages_);
        skipToItem(start);
      } else if (std::optional<Item> item = tokens_[at_].is("rule") ? parseRule() : parseItem()) {
        item->span = {tokens_[start].span.file, tokens_[start].span.begin, tokens_[at_ - 1].span.end};
        items.push_back(std::move(*item));
      }
    }
    return items;
  }

private:
  bool atEnd() const { return tokens_[at_].kind == Token::Kind::End; }
  bool atItemWord() const { return std::ranges::count(itemWords(), tokens_[at_].text()) != 0; }
  bool atClauseEnd() const {
    return atEnd() || tokens_[at_].closesBlock() || startsClause(tokens_, at_) || startsItem(tokens_, at_);
  }

  void skipToItem(size_t start) {
    for (at_ = start + 1; !atEnd() && !startsItem(tokens_, at_);)
      ++at_;
  }

  void skipToClause(size_t start) {
    for (at_ = start + 1; !atClauseEnd();)
      ++at_;
  }

  /// The generated parser recurses once for each open bracket.
  bool checkBrackets() {
    unsigned depth = 0;
    for (size_t at = 0; at < tokens_.size(); ++at) {
      if (tokens_[at].closes() && depth > 0) --depth;
      if (tokens_[at].opens() && ++depth > nestingLimit) return refuseNesting(tokens_[at].span);
    }
    return true;
  }

  bool checkHeight(const Node& node) { return node.height <= nestingLimit || refuseNesting(node.span); }

  bool refuseNesting(Span span) {
    messages_.error(span, concat("nested too deeply: the limit is ", nestingLimit, " levels"));
    return false;
  }

  /// Parses one phrase and moves past it. If that fails, or what follows does not fit, reports it and gives
  /// null.
  antlr4::ParserRuleContext* parsePhrase(size_t rule) {
    const size_t start = at_;
    try {
      parser_.reset();
      stream_.seek(start);
      antlr4::ParserRuleContext* tree = nullptr;
      if (rule == RulesParser::RuleItem) tree = parser_.item();
      if (rule == RulesParser::RuleRuleHead) tree = parser_.ruleHead();
      if (rule == RulesParser::RuleClause) tree = parser_.clause();
      at_ = stream_.index();
      // A stray word on a new line is the caller's to report, and does not spoil this phrase.
      const bool isWhole = tokens_[at_].startsLine && tokens_[at_].kind == Token::Kind::Name;
      if (isWhole || rule == RulesParser::RuleRuleHead ||
          (rule == RulesParser::RuleClause ? atClauseEnd() : atEnd() || atItemWord()))
        return tree;
    } catch (const antlr4::ParseCancellationException&) {
      at_ = start;
    }
    const Expectation expected = findExpectation(parser_, rule, tokens_, start);
    reportSyntaxError(tokens_, start, expected, rule == RulesParser::RuleClause, messages_);
    return nullptr;
  }

  std::optional<Item> parseItem() {
    const size_t start = at_;
    if (antlr4::ParserRuleContext* tree = parsePhrase(RulesParser::RuleItem)) {
      Item item = buildItem(*tree, tokens_);
      const auto isShallow = [&](const Parameter& p) {
        return checkHeight(p.type) && checkHeight(p.initial);
      };
      if (checkHeight(item.body) && checkHeight(item.guard) && checkHeight(item.result) &&
          std::ranges::all_of(item.parameters, isShallow) &&
          std::ranges::all_of(item.parts, [&](const Node& part) { return checkHeight(part); }))
        return item;
    }
    skipToItem(start);
    return brokenItem(start);
  }

  /// Keeps the name of a definition, so that its uses are not reported too.
  std::optional<Item> brokenItem(size_t start) const {
    static constexpr std::pair<std::string_view, Item::Kind> kinds[] = {
        {"rule", Item::Kind::Rule},     {"pattern", Item::Kind::Pattern}, {"fn", Item::Kind::Function},
        {"native", Item::Kind::Native}, {"ops", Item::Kind::Group},       {"op", Item::Kind::Operator},
        {"param", Item::Kind::Param}};
    const auto* kind =
        std::ranges::find_if(kinds, [&](const auto& entry) { return tokens_[start].is(entry.first); });
    if (kind == std::end(kinds)) return std::nullopt;

    Item item{.kind = kind->second, .broken = true};
    size_t name = start + (item.kind == Item::Kind::Native ? 2 : 1);
    for (size_t at = name + 1; item.kind == Item::Kind::Operator && at < at_ && !tokens_[at].opens(); ++at) {
      if (!tokens_[at].is("::")) continue;
      item.domain = {tokens_[at].span.file, tokens_[start + 1].span.begin, tokens_[at - 1].span.end};
      name = at + 1;
    }
    if (name < at_ && tokens_[name].kind == Token::Kind::Name) item.name = tokens_[name].span;
    return item;
  }

  std::optional<Item> parseRule() {
    const size_t start = at_;
    const size_t errors = messages_.errorCount();
    antlr4::ParserRuleContext* head = parsePhrase(RulesParser::RuleRuleHead);
    if (!head) skipToClause(start);
    Item rule = head ? buildRuleHead(*head, tokens_) : *brokenItem(start);
    std::erase_if(rule.rows, [&](const Node& rows) { return !checkHeight(rows); });
    const Span open = tokens_[at_ - 1].span;

    while (!atEnd() && !tokens_[at_].closesBlock() && !startsItem(tokens_, at_))
      parseClause(rule);
    if (tokens_[at_].is("}")) {
      ++at_;
    } else if (messages_.errorCount() == errors) {
      const Span last = tokens_[at_ - 1].span;
      messages_
          .error({last.file, last.end, last.end},
                 concat("expected '}' to end rule ", quote(rule.name.text())))
          .note(open, "to match this '{'");
    }
    rule.broken = messages_.errorCount() != errors;
    return rule;
  }

  void parseClause(Item& rule) {
    const size_t start = at_;
    if (!startsClause(tokens_, at_)) {
      reportSyntaxError(tokens_, at_, {at_, {}, true}, true, messages_);
    } else if (antlr4::ParserRuleContext* tree = parsePhrase(RulesParser::RuleClause)) {
      Node clause = buildClause(*tree, tokens_);
      if (checkHeight(clause)) rule.parts.push_back(std::move(clause));
      return;
    }
    skipToClause(start);
  }

  std::vector<Token> tokens_;
  antlr4::ListTokenSource source_;
  antlr4::CommonTokenStream stream_;
  RulesParser parser_;
  Messages& messages_;
  size_t at_ = 0;
};

} // namespace

File parse(const SourceFile& source, Messages& messages) {
  if (!checkEncoding(source, messages)) return {{Token{Token::Kind::End, {&source}}}};
  File file{tokenize(source)};
  file.items = Parser(file.tokens, messages).parseItems();
  for (Item& item : file.items)
    item.doc = docAbove(item.span, file.tokens);
  return file;
}

} // namespace graft::syntax

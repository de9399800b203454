// Tokens, and what can be told from them without parsing.
#pragma once

#include "compiler/syntax/source.h"

#include <span>

namespace graft::syntax {

struct Token {
  enum class Kind : uint8_t {
    /// Also the words that start items, which are not reserved.
    Name,
    Reserved,
    /// A number, a string, `true`, `false` or `none`.
    Literal,
    Symbol,
    Comment,
    Invalid,
    /// Has no text. It stands before the result of a block.
    ResultMark,
    End,
  };

  Kind kind;
  Span span;
  /// The generated lexer's number for it.
  size_t type = 0;
  /// Only white space is before it on its line.
  bool startsLine = false;
  /// It is a brace of `graph(…) { … }`, and not of a rule or a block.
  bool isOfGraph = false;

  std::string_view text() const { return span.text(); }
  bool is(std::string_view spelling) const { return text() == spelling; }
  bool opensBlock() const { return is("{") && !isOfGraph; }
  bool closesBlock() const { return is("}") && !isOfGraph; }
  bool opens() const { return is("(") || is("[") || is("{"); }
  bool closes() const { return is(")") || is("]") || is("}"); }
  /// After such a token `-` and `*` are binary, and `[` is a subscript.
  bool endsOperand() const {
    return kind == Kind::Name || kind == Kind::Literal || is(")") || is("]") || (is("}") && isOfGraph);
  }
};

/// The words that cannot name a variable.
std::span<const std::string_view> reservedWords();
std::span<const std::string_view> itemWords();
std::span<const std::string_view> clauseWords();
std::span<const std::string_view> targetLineWords();

/// Whether an item or a clause seems to start at `tokens[at]`. The tokens have no comments, and an End.
bool startsItem(std::span<const Token> tokens, size_t at);
bool startsClause(std::span<const Token> tokens, size_t at);

/// Sets Token::isOfGraph.
void markGraphBraces(std::span<Token> tokens);

/// The tokens as the grammar wants them: without comments, with ResultMarks, and with the `::` of a slice as
/// two tokens of type `colonType`. The grammar would need unbounded lookahead to tell these.
std::vector<Token> prepareForParser(std::span<const Token> tokens, size_t resultType, size_t colonType);

} // namespace graft::syntax

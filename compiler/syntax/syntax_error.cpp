#include "compiler/syntax/syntax_error.h"

#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

namespace graft::syntax {
namespace {

/// What could always make a finished phrase longer, and so is seldom what the author forgot.
constexpr std::string_view continuations[] = {
    "'+'", "'-'",  "'*'",   "'/'",  "'//'",  "'%'",  "'=='", "'!='",  "'<'",   "'<='",
    "'>'", "'>='", "'and'", "'or'", "'not'", "'in'", "'is'", "'if'",  "'?\?'", "'['",
    "'('", "'.'",  "'::'",  "'|'",  "'as'",  "'?'",  "':'",  "'for'", "'..'"};

struct Lookalike {
  llvm::UTF32 first, last;
  std::string_view name, advice;
};

constexpr Lookalike lookalikes[] = {
    {0x2018, 0x201F, "curly quote", "write strings between straight double quotes (\")"},
    {0x00AB, 0x00AB, "angle quote", "write strings between straight double quotes (\")"},
    {0x2010, 0x2015, "typographic dash", "write '-'"},
    {0x2212, 0x2212, "typographic minus sign", "write '-'"},
    {0x00A0, 0x00A0, "no-break space", "write an ordinary space"},
    {0x202F, 0x202F, "no-break space", "write an ordinary space"},
    {0x2000, 0x200A, "typographic space", "write an ordinary space"},
    {0x3000, 0x3000, "ideographic space", "write an ordinary space"},
    {0x200B, 0x200F, "invisible character", "delete it"},
    {0xFEFF, 0xFEFF, "byte order mark", "only the start of a file may have one"},
    {0x00D7, 0x00D7, "multiplication sign", "write '*'"},
    {0x2026, 0x2026, "ellipsis", "write '..' in a range, or '*_' for any number of elements"},
    {0x2192, 0x2192, "arrow", "write '->'"},
    {0x2264, 0x2264, "comparison sign", "write '<='"},
    {0x2265, 0x2265, "comparison sign", "write '>='"},
    {0xFF01, 0xFF5E, "full-width character", "write its ASCII form"},
};

constexpr std::pair<std::string_view, std::string_view> foreignSymbols[] = {
    {"\"", "this string has no closing quote on its line"},
    {"'", "strings are written between double quotes (\")"},
    {"&", "unexpected '&'; write 'and'"},
    {"!", "unexpected '!'; write 'not'"},
    {";", "unexpected ';'; clauses and items need nothing between them"},
};

void reportInvalid(Span span, Messages& messages) {
  for (const auto& [symbol, text] : foreignSymbols) {
    if (span.text() != symbol) continue;
    messages.error(span, std::string(text));
    return;
  }
  const auto* bytes = reinterpret_cast<const llvm::UTF8*>(span.text().data());
  const unsigned length = llvm::getNumBytesForUTF8(*bytes);
  llvm::UTF32 code = 0;
  llvm::convertUTF8Sequence(&bytes, bytes + length, &code, llvm::strictConversion);
  span.end = span.begin + length;

  Lookalike kind{0, 0, "character", length > 1 ? "outside comments and strings, only ASCII is allowed" : ""};
  for (const Lookalike& lookalike : lookalikes)
    if (code >= lookalike.first && code <= lookalike.last) kind = lookalike;
  const std::string detail =
      length > 1 ? concat(" (U+", llvm::utohexstr(code, false, 4), "); ", kind.advice) : "";
  messages.error(span, concat("unexpected ", kind.name, ' ', quote(span.text()), detail));
}

std::string oneOf(std::vector<std::string> choices) {
  const std::string last = std::move(choices.back());
  choices.pop_back();
  return choices.empty() ? last : concat(join(choices), " or ", last);
}

std::string describeChoices(const Expectation& expected, bool inRule) {
  if (expected.couldEnd)
    return inRule ? "'match', 'where', 'let', 'replace', 'example' or '}'"
                  : "'rule', 'ruleset', 'pattern', 'fn', 'native fn', 'ops', 'op', 'param', 'target' or "
                    "'import'";
  std::vector<std::string> needed = expected.choices;
  llvm::erase_if(needed, [](const std::string& choice) { return llvm::is_contained(continuations, choice); });
  // Any name in a call could have been a parameter's.
  if (llvm::is_contained(needed, "')'")) llvm::erase(needed, "'='");
  return oneOf(needed.empty() ? expected.choices : needed);
}

const Token* unclosedBracket(std::span<const Token> tokens) {
  std::vector<const Token*> open;
  for (const Token& token : tokens) {
    if (token.opens()) open.push_back(&token);
    if (token.closes() && !open.empty()) open.pop_back();
  }
  return open.empty() ? nullptr : open.back();
}

bool isWholeNumber(const Token& token) {
  return token.kind == Token::Kind::Literal && llvm::all_of(token.text(), llvm::isDigit);
}

/// For mistakes that habits from other languages lead to.
std::string adviceFor(std::span<const Token> tokens, const Expectation& expected, bool inRule) {
  const Token& found = tokens[expected.at];
  const Token& previous = tokens[expected.at - (expected.at > 0)];
  const Token& next = tokens[std::min(expected.at + 1, tokens.size() - 1)];
  if (found.is(".") && (isWholeNumber(previous) || isWholeNumber(next)))
    return "; a float has digits on both sides of its point";
  if (found.is("//") || (found.is("/") && next.is("*")) || (previous.is("//") && previous.startsLine))
    return "; a comment starts with '#'";
  if (llvm::is_contained(expected.choices, "'=='")) {
    if (found.is("=")) return "; to compare, write '=='";
    if (found.is("|")) return "; write 'or'";
    if (found.is("**")) return "; there is no power operator";
  }
  if (found.is("~")) return "; '~' is for patterns, and expressions have close(a, b)";
  if (expected.couldEnd && found.kind == Token::Kind::Name)
    return didYouMean(found.text(), inRule ? clauseWords() : itemWords());
  if (found.kind == Token::Kind::Reserved && !found.startsLine && !expected.couldEnd &&
      llvm::any_of(expected.choices, [](const std::string& choice) { return choice.starts_with('a'); }))
    return ", which is a reserved word";
  return "";
}

} // namespace

bool checkEncoding(const SourceFile& source, Messages& messages) {
  const std::string_view text = source.text();
  const auto* start = reinterpret_cast<const llvm::UTF8*>(text.data());
  const llvm::UTF8* stop = start;
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
      text.substr(0, 2).find('\0') != std::string::npos) {
    messages.error(
        {&source},
        "this file is binary, or UTF-16 that is damaged or has no byte order mark; save it as UTF-8");
    return false;
  }
  if (llvm::isLegalUTF8String(&stop, start + text.size())) return true;
  const auto offset = static_cast<uint32_t>(stop - start);
  messages.error({&source, offset, offset + 1},
                 concat("byte ", quote(text.substr(offset, 1)), " is not UTF-8; save the file as UTF-8"));
  return false;
}

void reportSyntaxError(std::span<const Token> tokens, size_t start, const Expectation& expected, bool inRule,
                       Messages& messages) {
  const Token& found = tokens[expected.at + (tokens[expected.at].kind == Token::Kind::ResultMark)];
  if (found.kind == Token::Kind::Invalid) return reportInvalid(found.span, messages);

  // What is missing at the end of a line is shown there, not at the start of the next.
  Span place = found.span;
  const bool atEnd = found.kind == Token::Kind::End;
  if (expected.at > start && (atEnd || (found.startsLine && !expected.couldEnd))) {
    const size_t previous = expected.at - 1 - (tokens[expected.at - 1].kind == Token::Kind::ResultMark);
    place.begin = place.end = tokens[previous].span.end;
  }
  const std::string advice = adviceFor(tokens, expected, inRule);
  const bool adviceIsEnough = !advice.empty() && found.kind == Token::Kind::Symbol;
  const std::string opening =
      adviceIsEnough ? "unexpected " : concat("expected ", describeChoices(expected, inRule), ", found ");
  Message& message =
      messages.error(place, concat(opening, atEnd ? "the end of the file" : quote(found.text()), advice));
  const Token* open = unclosedBracket(tokens.subspan(start, expected.at - start));
  if (open && (atEnd || found.startsLine || found.closes()) &&
      llvm::is_contained(expected.choices, open->is("(")   ? "')'"
                                           : open->is("[") ? "']'"
                                                           : "'}'"))
    message.note(open->span, concat("to match this ", quote(open->text())));
}

} // namespace graft::syntax

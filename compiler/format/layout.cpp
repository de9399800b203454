#include "compiler/format/layout.h"

#include <algorithm>

namespace graft::format {
namespace {

/// Where lines break, loosest first.
enum Looseness : int { Definition, Comma, Generator, Choice, Either, Both, Comparison, Fallback, Sum };

/// Lines break before these. Not before `-`, which in a block could then be read as the start of its result.
constexpr std::pair<std::string_view, Looseness> operators[] = {
    {"where", Definition}, {"for", Generator}, {"if", Choice},     {"else", Choice},   {"|", Either},
    {"or", Either},        {"and", Both},      {"==", Comparison}, {"!=", Comparison}, {"<", Comparison},
    {"<=", Comparison},    {">", Comparison},  {">=", Comparison}, {"??", Fallback},   {"+", Sum}};

/// Parts that are all this short share lines, where longer ones get one each.
constexpr size_t shortPart = 24;

size_t widthOfText(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

} // namespace

Layout::Layout(std::span<const Word> words) : words_(words), widthBefore_{0}, commentsBefore_{0} {
  for (size_t at = 0; at < words.size(); ++at) {
    const bool hasComment =
        !words[at].commentsAbove.empty() || (at > 0 && !words[at - 1].commentAfter.empty());
    widthBefore_.push_back(widthBefore_.back() + words[at].spaced + widthOfText(words[at].token.text()));
    commentsBefore_.push_back(commentsBefore_.back() + hasComment);
  }
}

size_t Layout::widthOf(Range range) const { return widthBefore_[range.end] - widthBefore_[range.begin]; }
bool Layout::hasComments(Range range) const {
  return commentsBefore_[range.end] != commentsBefore_[range.begin + 1];
}

bool Layout::fits(Range range) const {
  return !hasComments(range) &&
         column_ + widthOf(range) - (atLineStart_ && words_[range.begin].spaced) <= lineWidth;
}

std::optional<int> Layout::breakBefore(size_t at) const {
  const syntax::Token& token = words_[at].token;
  const syntax::Token& before = words_[at - 1].token;
  if (before.is(",")) return Comma;
  if (token.is("group") && token.kind == syntax::Token::Kind::Reserved) return Definition;
  // A reserved word may be a parameter's name, or part of a domain.
  if (words_[at + 1].token.is("=") || before.is(".")) return std::nullopt;
  const auto* found =
      std::ranges::find(operators, token.text(), &std::pair<std::string_view, Looseness>::first);
  return found == std::end(operators) ? std::nullopt : std::optional<int>(found->second);
}

std::vector<size_t> Layout::loosestBreaks(Range range) const {
  std::vector<size_t> breaks;
  int loosest = Sum;
  bool inGenerator = false;
  for (size_t at = std::max(range.begin, words_[range.begin].partner) + 1; at < range.end;
       at = std::max(at, words_[at].partner) + 1) {
    const syntax::Token& token = words_[at].token;
    std::optional<int> looseness = breakBefore(at);
    // Within an item, the `=` outside all brackets is the one that defines it.
    if (statement_.startsItem && range.begin == statement_.begin && words_[at - 1].token.is("=") &&
        !token.is("{"))
      looseness = Definition;
    inGenerator |=
        looseness == Generator || words_[range.begin].token.is("for") || words_[range.begin].token.is("with");
    if (inGenerator && token.is("with")) looseness = Generator;
    if (inGenerator && looseness == Comma) continue;
    if (inGenerator && token.is("if")) looseness = Generator;
    if (!looseness || *looseness > loosest) continue;
    if (*looseness < loosest) breaks.clear();
    loosest = *looseness;
    breaks.push_back(at);
  }
  // A definition stays beside its name if it is only its `where` that does not fit.
  if (loosest == Definition && breaks.size() == 2 && fits({range.begin, breaks[1]}))
    breaks.erase(breaks.begin());
  return breaks;
}

/// The first that does not close on this line, or else the last. Brackets around a single word gain nothing.
std::optional<size_t> Layout::bracketToOpen(Range range) const {
  std::optional<size_t> last;
  for (size_t at = range.begin; at < range.end; at = std::max(at, words_[at].partner) + 1) {
    const Range group{at, words_[at].partner + 1};
    if (group.end <= at + 1 || (group.end <= at + 3 && !hasComments(group))) continue;
    if (column_ + widthOf({range.begin, at + 1}) > lineWidth && last) break;
    if (hasComments(group) || column_ + widthOf({range.begin, group.end}) > lineWidth) return at;
    last = at;
  }
  return column_ + widthOf(range) > lineWidth ? last : std::nullopt;
}

void Layout::write(const Statement& statement, size_t indent) {
  statement_ = statement;
  // What continues the head of a rule must not look like a clause.
  const bool opensBraces = words_[statement.end - 1].token.opensBlock();
  write({statement.begin, statement.end}, indent, indent + (opensBraces ? 2 : 1) * indentStep);
}

void Layout::write(Range range, size_t indent, size_t continuationIndent) {
  if (range.begin == range.end) return;
  if (fits(range)) return writeWords(range, continuationIndent);
  if (const std::vector<size_t> breaks = loosestBreaks(range); !breaks.empty())
    return writeParts(range, breaks, indent, continuationIndent);
  if (const std::optional<size_t> open = bracketToOpen(range)) return writeBracketed(range, *open, indent);
  writeWords(range, indent + indentStep);
}

void Layout::writeParts(Range range, std::span<const size_t> breaks, size_t indent,
                        size_t continuationIndent) {
  std::vector<Range> parts{{range.begin, breaks.front()}};
  for (size_t at = 0; at < breaks.size(); ++at)
    parts.push_back({breaks[at], at + 1 < breaks.size() ? breaks[at + 1] : range.end});
  const bool fills = parts.size() > 3 && !hasComments(range) &&
                     std::ranges::all_of(std::span(parts).subspan(1),
                                         [&](Range part) { return widthOf(part) <= shortPart; });

  write(parts.front(), indent, continuationIndent + indentStep);
  for (const Range part : std::span(parts).subspan(1)) {
    if (!fills || !fits(part)) startLine(part.begin, continuationIndent, continuationIndent);
    // The alternatives of a definition line up under its first.
    const bool isDefinition = words_[part.begin - 1].token.is("=");
    write(part, continuationIndent, continuationIndent + (isDefinition ? 0 : indentStep));
  }
}

void Layout::writeBracketed(Range range, size_t open, size_t indent) {
  const size_t close = words_[open].partner;
  const size_t inner = indent + indentStep;
  writeWords({range.begin, open + 1}, inner);
  if (close > open + 1) startLine(open + 1, inner, inner);
  write({open + 1, close}, inner, inner);
  startLine(close, indent, inner);
  write({close, range.end}, indent, inner);
}

void Layout::writeWords(Range range, size_t continuationIndent) {
  for (size_t at = range.begin; at < range.end; ++at) {
    const Word& word = words_[at];
    if (!atLineStart_ && hasComments({at - 1, at + 1})) startLine(at, continuationIndent, continuationIndent);
    if (!atLineStart_ && word.spaced) text_ += ' ';
    column_ += (!atLineStart_ && word.spaced) + widthOfText(word.token.text());
    text_ += word.token.text();
    if (!word.commentAfter.empty()) text_.append("  ").append(word.commentAfter);
    atLineStart_ = false;
  }
}

void Layout::newLine(size_t indent) {
  if (!text_.empty() && !text_.ends_with('\n')) text_ += '\n';
  text_.append(indent, ' ');
  column_ = indent;
  atLineStart_ = true;
}

void Layout::blankLine() {
  newLine(0);
  if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
}

void Layout::startLine(size_t at, size_t indent, size_t commentIndent) {
  const Word& word = words_[at];
  // The author's blank lines stay between statements and their comments, but not next to a brace.
  const bool betweenStatements = at >= statement_.end;
  bool keepsBlank = betweenStatements && at > 0 && !words_[at - 1].token.is("{");
  for (const Comment& comment : word.commentsAbove) {
    if (comment.afterBlankLine && keepsBlank) blankLine();
    newLine(commentIndent);
    text_ += comment.text;
    keepsBlank = betweenStatements;
  }
  if (word.afterBlankLine && keepsBlank && !word.token.closesBlock() &&
      word.token.kind != syntax::Token::Kind::End)
    blankLine();
  newLine(indent);
}

std::string Layout::take() { return std::move(text_); }

} // namespace graft::format

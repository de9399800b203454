// Writes statements, breaking those that are too long at their loosest operators, and then inside their
// brackets.
#pragma once

#include "compiler/format/words.h"

namespace graft::format {

class Layout {
public:
  static constexpr size_t lineWidth = 120;
  static constexpr size_t indentStep = 2;

  explicit Layout(std::span<const Word> words);

  /// Starts a line for `words[at]`, below its comments, which stand at `commentIndent`.
  void startLine(size_t at, size_t indent, size_t commentIndent);
  void blankLine();
  /// Comes after startLine().
  void write(const Statement& statement, size_t indent);

  std::string take();

private:
  /// The words [begin, end).
  struct Range {
    size_t begin, end;
  };

  void write(Range range, size_t indent, size_t continuationIndent);
  void writeParts(Range range, std::span<const size_t> breaks, size_t indent, size_t continuationIndent);
  void writeBracketed(Range range, size_t open, size_t indent);
  void writeWords(Range range, size_t continuationIndent);
  void newLine(size_t indent);

  size_t widthOf(Range range) const;
  bool hasComments(Range range) const;
  bool fits(Range range) const;
  std::vector<size_t> loosestBreaks(Range range) const;
  std::optional<size_t> bracketToOpen(Range range) const;
  std::optional<int> breakBefore(size_t at) const;

  std::span<const Word> words_;
  /// For each word, the width of those before it, and how many of the gaps before it hold a comment.
  std::vector<size_t> widthBefore_, commentsBefore_;
  Statement statement_;
  std::string text_;
  size_t column_ = 0;
  bool atLineStart_ = true;
};

} // namespace graft::format

// A file's tokens as the formatter sees them: cut into statements, with their spacing and their comments.
#pragma once

#include "compiler/syntax/ast.h"

namespace graft::format {

struct Comment {
  std::string_view text;
  bool afterBlankLine;
};

struct Word {
  syntax::Token token;
  /// Those on lines of their own above it.
  std::vector<Comment> commentsAbove;
  /// The one that ends its line.
  std::string_view commentAfter;
  bool afterBlankLine = false;
  /// Whether a space comes before it within a line.
  bool spaced = false;
  /// For an opening bracket within a statement, the index of the closing one.
  size_t partner = 0;
};

/// The words [begin, end), which start a line and are broken only if they must be: an item up to its `{`, a
/// clause, a block's result, or a `}`.
struct Statement {
  size_t begin = 0;
  size_t end = 0;
  bool startsItem = false, isAssumption = false, isTargetLine = false;
};

struct Words {
  /// The last is the End token, which is in no statement.
  std::vector<Word> words;
  std::vector<Statement> statements;
};

/// `file` has no syntax error.
Words splitIntoWords(const syntax::File& file);

} // namespace graft::format

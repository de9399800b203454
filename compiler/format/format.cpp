#include "compiler/format/format.h"

#include "compiler/format/layout.h"
#include "compiler/syntax/parse.h"

namespace graft::format {

std::optional<std::string> formatted(const SourceFile& source, syntax::Messages& messages) {
  const size_t errors = messages.errorCount();
  const syntax::File file = syntax::parse(source, messages);
  if (messages.errorCount() != errors) return std::nullopt;

  const auto [words, statements] = splitIntoWords(file);
  Layout layout(words);
  bool wantsBlankLine = false;
  for (const Statement& statement : statements) {
    // Blank lines set apart whatever has braces, and the head of a set.
    const syntax::Token& first = words[statement.begin].token;
    const bool isSetHead = statement.startsItem && first.is("ruleset");
    if (wantsBlankLine || isSetHead || words[statement.end - 1].token.opensBlock()) layout.blankLine();
    wantsBlankLine = isSetHead || first.closesBlock();

    const size_t commentIndent = statement.startsItem ? 0 : Layout::indentStep;
    const size_t indent = first.closesBlock() ? 0 : commentIndent;
    layout.startLine(statement.begin, indent, commentIndent);
    layout.write(statement, indent);
  }
  layout.startLine(words.size() - 1, 0, 0);
  return layout.take();
}

} // namespace graft::format

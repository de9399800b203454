// What the grammar allows at the place of a syntax error.
#pragma once

#include "compiler/syntax/tokens.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace antlr4 {
class Parser;
} // namespace antlr4
// NOLINTEND(readability-identifier-naming)

namespace graft::syntax {

struct Expectation {
  /// The first token that no text in the language could have there.
  size_t at = 0;
  /// What could stand there, in the grammar's order: "')'", "an expression".
  std::vector<std::string> choices;
  /// The tokens before it make up a whole phrase.
  bool couldEnd = false;
};

/// Follows every path through grammar rule `rule` from `tokens[start]`. The parser's own report would depend
/// on which of its decisions happened to fail.
Expectation findExpectation(const antlr4::Parser& parser, size_t rule, std::span<const Token> tokens,
                            size_t start);

} // namespace graft::syntax

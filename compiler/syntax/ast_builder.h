// From the generated parser's trees to the AST.
#pragma once

#include "compiler/syntax/ast.h"

// NOLINTBEGIN(readability-identifier-naming)
namespace antlr4 {
class ParserRuleContext;
} // namespace antlr4
// NOLINTEND(readability-identifier-naming)

namespace graft::syntax {

/// `tokens` are those that the parser read. A node that is higher than the nesting limit may lack
/// children, and the caller must refuse it.
Item buildItem(antlr4::ParserRuleContext& item, std::span<const Token> tokens);
Item buildRuleHead(antlr4::ParserRuleContext& head, std::span<const Token> tokens);
Node buildClause(antlr4::ParserRuleContext& clause, std::span<const Token> tokens);

} // namespace graft::syntax

// The words of syntax errors.
#pragma once

#include "compiler/syntax/expectation.h"
#include "compiler/syntax/messages.h"

namespace graft::syntax {

/// Reports, and returns false, if the file is not UTF-8.
bool checkEncoding(const SourceFile& source, Messages& messages);

/// The error is in the phrase that starts at `tokens[start]`. After a whole one, a clause could come if
/// `inRule`, and else an item.
void reportSyntaxError(std::span<const Token> tokens, size_t start, const Expectation& expected, bool inRule,
                       Messages& messages);

} // namespace graft::syntax

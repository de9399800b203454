#pragma once

#include "compiler/syntax/ast.h"
#include "compiler/syntax/messages.h"

namespace graft::syntax {

/// How deep brackets may nest, and how many operators may be applied one to the result of the other.
inline constexpr unsigned nestingLimit = 100;

/// After an error it goes on with the next clause or item. The result points into `source`.
File parse(const SourceFile& source, Messages& messages);

} // namespace graft::syntax

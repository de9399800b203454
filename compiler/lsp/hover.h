// What an editor shows about a name, as Markdown.
#pragma once

#include "compiler/sema/compilation.h"

namespace graft::lsp {

/// "" if there is nothing to say.
std::string describe(const sema::Reference& reference);

/// A definition without its body: "fn halve(x: value)".
std::string_view headOf(const syntax::Item& item);
/// "float = 1.0", "value, optional".
std::string summarize(const sema::Operator& op, ParameterIndex parameter);

} // namespace graft::lsp

// The values of tokens. Each function reports what is wrong, and then gives nothing.
#pragma once

#include "compiler/sema/type.h"
#include "compiler/syntax/ast.h"
#include "compiler/syntax/messages.h"

namespace graft::sema {

/// `digits` may start with a minus sign and white space.
std::optional<int64_t> readInteger(syntax::Span digits, syntax::Messages& messages);
std::optional<std::string> readString(syntax::Span quoted, syntax::Messages& messages);

/// A number, negative or not, a string, `true`, `false`, `none`, or an element type's name.
bool isLiteral(const syntax::Node& node);
/// A literal, or a list of constants.
bool isConstant(const syntax::Node& node);
std::optional<Literal> readLiteral(const syntax::Node& node, syntax::Messages& messages);

/// Those of the language: "int", "value".
std::vector<std::string_view> typeNames();
std::vector<std::string_view> elementTypeNames();
/// "; did you mean 'float'?" for `float32` and other near misses, or "".
std::string suggestElementType(std::string_view typed);

} // namespace graft::sema

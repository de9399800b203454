// The one style of .rules files.
#pragma once

#include "compiler/syntax/messages.h"

namespace graft::format {

/// Only white space changes, and formatting the result changes nothing. A file with a syntax error gives
/// nothing.
std::optional<std::string> formatted(const SourceFile& source, syntax::Messages& messages);

} // namespace graft::format

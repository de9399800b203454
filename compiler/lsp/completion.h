// What could be typed at a place. It is worked out from tokens alone, since the text there is seldom whole.
#pragma once

#include "compiler/lsp/document.h"

namespace graft::lsp {

struct Completion {
  /// In the order in which they are offered.
  enum class Kind : uint8_t { Parameter, Variable, Definition, Operator, Builtin, Constant, Keyword };

  Kind kind;
  std::string label;
  std::string detail;
  std::string doc;
};

/// The client narrows them down to those that fit what has been typed.
std::vector<Completion> complete(Document& document, uint32_t offset);

} // namespace graft::lsp

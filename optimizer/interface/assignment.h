// "name=value", where the name is that of an input or an output.
#pragma once

#include "graft/ir.h"

namespace graft::interface {

struct Assignment {
  Value* value;
  /// All that follows the "=".
  std::string_view text;
};

/// The inputs that a caller can feed.
std::vector<Value*> inputsOf(const Graph& graph);

/// The failure for a name that is not among `names`, which it lists and calls `noun`.
Status noneNamed(std::string_view name, std::span<const std::string_view> names, std::string_view noun);

/// A name may itself hold "=" or spaces. A failure lists the `candidates`, which it calls `noun`, and may
/// show the `example`.
Result<Assignment> parseAssignment(std::string_view text, std::span<Value* const> candidates,
                                   std::string_view noun, std::string_view example);

} // namespace graft::interface

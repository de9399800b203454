// The built-in functions, by name.
#pragma once

#include "compiler/sema/expression.h"

namespace graft::sema {

struct BuiltinFunction {
  std::string_view name;
  Builtin builtin;
  /// One letter for each parameter's type, then for the result's: value, int, float, bool, dtype as `t`, dim,
  /// string, graph; a capital is a list. Empty for one whose types vary.
  std::string_view types;
  /// For authors: what follows the name.
  std::string_view signature;
  std::string_view doc;
};

/// For editors. It only looks like a built-in.
inline constexpr BuiltinFunction graphForm{
    "graph",
    {},
    "",
    "(a, b) { r, s }",
    "A subgraph with these inputs and results. It may use values from outside."};

std::span<const BuiltinFunction> builtinFunctions();
const BuiltinFunction* findBuiltin(std::string_view name);

} // namespace graft::sema

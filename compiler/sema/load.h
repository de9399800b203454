// From a .rules file to a checked program.
#pragma once

#include "compiler/sema/program.h"
#include "graft/result.h"

namespace graft::sema {

/// A file that is held in memory.
struct EmbeddedSource {
  /// As it is imported: "std/shapes.rules".
  std::string_view path;
  std::string_view text;
};

struct LoadOptions {
  /// Searched after the importing file's folder.
  std::vector<std::string> importPaths;
  /// Searched last.
  std::span<const EmbeddedSource> standardLibrary;
};

struct Loaded {
  /// Null if there is an error.
  std::shared_ptr<const Program> program;
  /// Errors and warnings, in source order.
  std::vector<Diagnostic> diagnostics;
};

Loaded loadFile(const std::string& path, const LoadOptions& options = {});
/// `path` names the text in messages, and says where its imports are looked for.
Loaded loadText(const std::string& path, std::string_view text, const LoadOptions& options = {});

} // namespace graft::sema

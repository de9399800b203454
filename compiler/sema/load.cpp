#include "compiler/sema/load.h"

#include "compiler/sema/compilation.h"

namespace graft::sema {

Loaded loadFile(const std::string& path, const LoadOptions& options) {
  const Result<std::string> text = readSource(path);
  if (!text) return {nullptr, {text.error()}};
  return loadText(path, *text, options);
}

Loaded loadText(const std::string& path, std::string_view text, const LoadOptions& options) {
  Compilation compilation(options);
  compilation.check(path, text);
  Loaded loaded{nullptr, compilation.messages.diagnostics()};
  if (compilation.messages.errorCount() == 0)
    loaded.program = std::make_shared<Program>(std::move(compilation.program));
  return loaded;
}

} // namespace graft::sema

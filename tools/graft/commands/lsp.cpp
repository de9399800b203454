#include "compiler/library/standard_library.h"
#include "compiler/lsp/server.h"
#include "tools/graft/command.h"

namespace graft::cli {

void defineLsp(Command& command) {
  command.describe("Serve an editor as the language server for .rules files",
                   "graft lsp\ngraft lsp -I shared/rules");
  auto& options = command.own<sema::LoadOptions>();
  command.option("-I", "DIR", options.importPaths, "Look for imported .rules files here too");
  command.flag("--stdio", command.own<bool>(),
               "Talk on standard input and output, as it always does; some editors pass this");
  command.onRun([&options] {
    options.standardLibrary = library::standardSources();
    return exitWith(lsp::serve(options));
  });
}

} // namespace graft::cli

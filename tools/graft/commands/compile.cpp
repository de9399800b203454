#include "compiler/emit/compile.h"

#include "tools/graft/command.h"

namespace graft::cli {

void defineCompile(Command& command) {
  command.describe("Turn .rules files into C++", "graft compile npu.rules -o generated\n"
                                                 "graft compile a.rules b.rules -o generated --name mine");
  auto& request = command.own<emit::CompileRequest>();
  command.positional("RULES", request.files, "The files; those that name the same ruleset share it");
  command.option("-o,--output", "DIR", request.outputDirectory,
                 "Where to write NAME.rules.h and the sources");
  command.option("-I", "DIR", request.importPaths, "Where to look for imports");
  command.option("--name", "NAME", request.options.name,
                 "Names the outputs; by default the first file's stem");
  command.option("--namespace", "NS", request.options.cppNamespace,
                 "The namespace of the generated functions; by default NAME_rules");
  command.onRun([&request] {
    if (request.outputDirectory.empty()) return badUsage("compile needs a folder to write to: -o DIR");
    return emit::compile(request, [](const Diagnostic& diagnostic) { print(diagnostic); }) ? Done : Failed;
  });
}

} // namespace graft::cli

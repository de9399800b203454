// The generator that builds run. It knows nothing of the IR, so a change to a pass regenerates nothing.
#include "compiler/emit/compile.h"

#include <CLI/CLI.hpp>

#include <cstdio>

int main(int argc, char** argv) {
  graft::emit::CompileRequest request;
  bool dumpsPlan = false;
  CLI::App app("Writes NAME.rules.h and NAME.rules.cpp, and with several files NAME.STEM.rules.cpp for each.",
               "graftc");
  const auto option = [&](const char* name, const char* argument, auto& target, const char* help) {
    return app.add_option(name, target, help)->type_name(argument)->allow_extra_args(false);
  };
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.add_option("RULES", request.files, "The .rules files")->type_name("")->take_all()->required();
  option("-o", "DIR", request.outputDirectory, "Where to write; a file that would not change is not touched");
  option("-I", "DIR", request.importPaths, "Where to look for imports; may be repeated")->take_all();
  option("--name", "NAME", request.options.name, "By default, the first file's stem");
  option("--namespace", "NS", request.options.cppNamespace,
         "Of the generated functions; by default NAME_rules");
  option("--label", "TEXT", request.options.label, "Speak of each file as TEXT/FILENAME, not by its path");
  option("--depfile", "FILE", request.depfile, "Write the files that were read, for Make or Ninja");
  app.add_flag("--dump-plan", dumpsPlan, "Print the decision trees and the rules' steps, and write nothing");
  try {
    app.parse(argc, argv);
    if (request.outputDirectory.empty() && !dumpsPlan) throw CLI::RequiredError("-o");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  const auto report = [](const graft::Diagnostic& diagnostic) {
    std::fputs(diagnostic.str().c_str(), stderr);
  };
  if (!dumpsPlan) return graft::emit::compile(request, report) ? 0 : 1;
  const auto plan = graft::emit::loadPlan(request, report);
  return plan && std::fputs(graft::plan::dump(*plan).c_str(), stdout) >= 0 ? 0 : 1;
}

// The generator that builds run. It knows nothing of the IR, so a change to a pass regenerates nothing.
#include "compiler/emit/compile.h"

#include <cstdio>

namespace {

constexpr const char* usage = R"(usage: graftc FILE.rules... -o DIR [OPTIONS]

Writes NAME.rules.h and NAME.rules.cpp, and with several files NAME.STEM.rules.cpp for each.

  -o DIR              where to write; a file that would not change is not touched
  -I DIR              where to look for imports; may be repeated
  --name NAME         by default, the first file's stem
  --namespace NS      of the generated functions; by default NAME_rules
  --label TEXT        speak of each file as TEXT/FILENAME, not by its path
  --depfile FILE      write the files that were read, for Make or Ninja
  --dump-plan         print the decision trees and the rules' steps, and write nothing
)";

int badUsage(const std::string& problem) {
  std::fprintf(stderr, "graftc: error: %s\n\n%s", problem.c_str(), usage);
  return 2;
}

/// Where the option's argument goes; null if there is no such option.
std::string* targetOf(std::string_view option, graft::emit::CompileRequest& request) {
  if (option == "-o") return &request.outputDirectory;
  if (option == "-I") return &request.importPaths.emplace_back();
  if (option == "--name") return &request.options.name;
  if (option == "--namespace") return &request.options.cppNamespace;
  if (option == "--label") return &request.options.label;
  return option == "--depfile" ? &request.depfile : nullptr;
}

} // namespace

int main(int argc, char** argv) {
  graft::emit::CompileRequest request;
  bool dumpsPlan = false;
  for (int position = 1; position < argc; ++position) {
    const std::string argument = argv[position];
    if (argument == "-h" || argument == "--help") return std::fputs(usage, stdout) < 0 ? 1 : 0;
    if (argument == "--dump-plan") {
      dumpsPlan = true;
    } else if (!argument.starts_with('-')) {
      request.files.push_back(argument);
    } else {
      std::string* target = targetOf(argument, request);
      if (!target) return badUsage("unknown option " + argument);
      if (++position == argc) return badUsage(argument + " needs an argument");
      *target = argv[position];
    }
  }
  if (request.files.empty()) return badUsage("no .rules file is given");
  if (request.outputDirectory.empty() && !dumpsPlan) return badUsage("-o is required");

  const auto report = [](const graft::Diagnostic& diagnostic) {
    std::fputs(diagnostic.str().c_str(), stderr);
  };
  if (!dumpsPlan) return graft::emit::compile(request, report) ? 0 : 1;
  const auto plan = graft::emit::loadPlan(request, report);
  return plan && std::fputs(graft::plan::dump(*plan).c_str(), stdout) >= 0 ? 0 : 1;
}

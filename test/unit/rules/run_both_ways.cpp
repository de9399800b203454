// run-both-ways TEST RULES MODEL [--fast-math] [--emit-functions] [PARAM=VALUE...]
//
// Applies a test's rule sets in turn, once as compiled and once as interpreted from RULES. Prints the model
// and how often each rule fired, or fails if the two differ in a byte.
#include "cases.h"
#include "compiler/interpret/load.h"
#include "graft/edit.h"
#include "graft/io.h"
#include "graft/pass_context.h"
#include "runtime/support/text.h"

#include <llvm/Support/Path.h>

#include <algorithm>
#include <cstdio>

namespace graft {
namespace {

struct Case {
  std::string_view name;
  std::vector<RuleSetPtr> (*ruleSets)();
  void (*addNatives)(Natives&);
};

constexpr Case cases[] = {GRAFT_CASES};

struct Outcome {
  std::string text, bytes;
  std::vector<uint64_t> tries;

  bool operator==(const Outcome&) const = default;
};

Result<Outcome> apply(std::span<const RuleSetPtr> sets, const std::string& path, const Settings& settings) {
  GRAFT_ASSIGN(const std::unique_ptr<Model> model, loadModel(path));
  PassContext context(settings);
  for (const RuleSetPtr& set : sets)
    GRAFT_TRY(set->run(*model, context));
  GRAFT_TRY(verify(*model));
  Outcome outcome;
  GRAFT_ASSIGN(outcome.text, printModel(*model));
  GRAFT_ASSIGN(outcome.bytes, encodeModel(*model));
  for (const RuleStatistics& rule : context.statistics.rules) {
    outcome.text += concat("# ", rule.rule, " fired ", rule.hits, "\n");
    outcome.tries.push_back(rule.tries);
  }
  return outcome;
}

Result<std::string> runBothWays(std::span<const std::string> arguments) {
  if (arguments.size() < 3) return failure("", "usage: run-both-ways TEST RULES MODEL [FLAGS]");
  const Case* test =
      std::ranges::find(cases, std::string_view(llvm::sys::path::stem(arguments[0])), &Case::name);
  if (test == std::end(cases)) return failure(arguments[0], "no such case is compiled in; build again");
  Settings settings;
  settings.fastMath = std::ranges::count(arguments, "--fast-math") != 0;
  settings.emitFunctions = std::ranges::count(arguments, "--emit-functions") != 0;
  for (const llvm::StringRef argument : arguments.subspan(3))
    if (const auto [name, value] = argument.split('='); name != argument) settings.params[name.str()] = value;

  interpret::LoadOptions options;
  test->addNatives(options.natives);
  const interpret::LoadedRules loaded = interpret::loadRules(arguments.subspan(1, 1), options);
  if (!loaded.ok) return Status(loaded.diagnostics.back());
  GRAFT_ASSIGN(const Outcome compiled, apply(test->ruleSets(), arguments[2], settings));
  GRAFT_ASSIGN(const Outcome interpreted, apply(loaded.sets, arguments[2], settings));
  if (compiled == interpreted) return compiled.text;
  return failure("",
                 concat("the two differ\ncompiled:\n", compiled.text, "interpreted:\n", interpreted.text));
}

} // namespace
} // namespace graft

int main(int argc, char** argv) {
  const auto text = graft::runBothWays(std::vector<std::string>(argv + 1, argv + argc));
  std::fputs(text ? text->c_str() : text.error().str().c_str(), text ? stdout : stderr);
  return text ? 0 : 1;
}

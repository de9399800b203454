#include "optimizer/driver/driver.h"
#include "runtime/match/index.h"
#include "runtime/support/text.h"
#include "tools/graft/command.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cstdio>

namespace graft::cli {
namespace {

void printLine(int indent, std::string_view name, std::string_view summary) {
  constexpr int summaryColumn = 36;
  std::string line = concat(std::string(indent, ' '), name);
  if (!summary.empty())
    line += concat(std::string(std::max(summaryColumn - std::ssize(line), 2L), ' '), summary);
  std::puts(line.c_str());
}

void printPass(const PassRegistration& pass) {
  printLine(2, pass.info.name, concat(pass.info.summary, pass.info.experimental ? " (experimental)" : ""));
  for (const OptionInfo& option : pass.options)
    printLine(4, concat('{', option.name, option.defaultValue.empty() ? "" : "=", option.defaultValue, '}'),
              option.help);
}

void printSet(const RuleSet& set, std::string_view when) {
  printLine(2, concat(set.info().name, " (", when, ')'), set.info().summary);
  for (const auto& table : set.index().tables)
    for (const match::Param& param : table->params)
      printLine(4, concat("-D ", param.name, ": ", param.type, " = ", param.initial), param.summary);
  for (const RuleInfo& rule : set.rules()) {
    printLine(4, rule.name,
              concat(rule.summary, rule.precision == Precision::Fast ? " (--fast-math)" : "",
                     rule.tolerance != 0 ? concat(" (tolerance ", rule.tolerance, ')') : ""));
    for (const llvm::StringRef assumption : llvm::split(rule.assumptions, '\n'))
      if (!assumption.empty()) printLine(6, "assumes " + assumption.str(), "");
  }
}

Status list(driver::Driver& driver) {
  GRAFT_TRY(driver.load());
  GRAFT_ASSIGN(const PassRegistry registry, driver.optimizer().registry());
  const std::vector<RuleSetPtr> sets = driver.optimizer().ruleSets();
  std::puts("Passes");
  for (const PassRegistration& pass : registry.all())
    if (std::ranges::none_of(sets, [&](const RuleSetPtr& set) { return set->info().name == pass.info.name; }))
      printPass(pass);
  std::puts("\nRule sets");
  for (const RuleSetPtr& set : sets)
    printSet(*set, registry.find(set->info().name)->stage ? nameOf(set->stage()) : "off by default");
  std::puts("\nLowerings");
  for (const RuleSetPtr& set : driver.optimizer().lowerings())
    printSet(*set, "lowering");
  std::puts("\nTargets");
  for (const RuleSetPtr& target : driver.optimizer().targets())
    printLine(2, target->info().name, target->info().summary);
  return {};
}

} // namespace

void defineList(Command& command) {
  command.describe("List every pass, rule set, rule and target", "graft list\ngraft list --rules my.rules");
  auto& driver = command.own<driver::Driver>();
  command.settings(driver.options, {Group::Sets, Group::Loading});
  command.onRun([&] { return exitWith(list(driver)); });
}

} // namespace graft::cli

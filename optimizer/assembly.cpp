#include "optimizer/assembly.h"

#include "runtime/support/text.h"

#include <algorithm>

namespace graft::standard {

Result<Optimizer> assemble(std::span<const std::string> enabled, const Plugins& plugins,
                           std::span<const RuleSetPtr> fromFiles) {
  Optimizer optimizer;
  for (const std::string& set : enabled)
    GRAFT_TRY(optimizer.enable(set));
  for (const RuleSetPtr& compiled : plugins.ruleSets) {
    const auto isNamesake = [&](const RuleSetPtr& set) { return set->info().name == compiled->info().name; };
    if (std::ranges::none_of(fromFiles, isNamesake)) GRAFT_TRY(optimizer.add(compiled));
  }
  for (const PassRegistration& pass : plugins.passes)
    GRAFT_TRY(optimizer.add(pass));
  for (const RuleSetPtr& set : fromFiles)
    GRAFT_TRY(optimizer.add(set));
  return optimizer;
}

Status checkNames(const Optimizer& optimizer, std::span<const std::string> names) {
  if (names.empty()) return {};
  GRAFT_ASSIGN(const PassRegistry registry, optimizer.registry());
  std::vector<std::string_view> known = registry.names();
  std::vector<RuleInfo> rules;
  for (const RuleSetPtr& set : optimizer.ruleSets())
    rules.insert(rules.end(), set->rules().begin(), set->rules().end());
  for (const RuleInfo& rule : rules)
    known.push_back(rule.name);
  for (const std::string& name : names)
    if (!registry.find(name) &&
        std::ranges::none_of(rules, [&](const RuleInfo& rule) { return rule.isNamed(name); }))
      return failure("", concat("there is no pass or rule ", quote(name), didYouMean(name, known)));
  return {};
}

} // namespace graft::standard

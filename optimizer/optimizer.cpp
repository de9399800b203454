#include "graft/optimizer.h"

#include "graft/passes.h"
#include "optimizer/passes.h"
#include "optimizer/pipeline.h"
#include "optimizer/upgrade.h"
#include "optional.rules.h"
#include "runtime/support/text.h"
#include "standard.rules.h"

#include <algorithm>

namespace graft {
namespace {

Result<PassRegistry> handWrittenPasses(std::span<const PassRegistration> added) {
  PassRegistry registry;
  GRAFT_TRY(registerStructuralPasses(registry));
  Status status;
  std::apply([&](auto... create) { std::ignore = ((status = registry.add(create())) && ...); },
             passFactories);
  GRAFT_TRY(status);
  GRAFT_TRY(registry.add(standard::upgradeOpsetPass(optional::upgradeRules())));
  for (const PassRegistration& pass : added)
    GRAFT_TRY(registry.add(pass));
  return registry;
}

} // namespace

Optimizer::Optimizer() {
  for (RuleSetPtr& set : standard::ruleSets())
    sets_.push_back({std::move(set), Role::Standard});
  for (RuleSetPtr& set : optional::ruleSets())
    sets_.push_back({std::move(set), Role::OptIn});
}

Status Optimizer::add(RuleSetPtr set) {
  const std::string& name = set->info().name;
  const auto standard =
      std::ranges::find_if(sets_, [&](const Set& each) { return each.rules->info().name == name; });
  if (standard != sets_.end() && standard->role != Role::Added) {
    *standard = {std::move(set), standard->role == Role::OptIn ? Role::Added : Role::Standard};
    return {};
  }
  GRAFT_ASSIGN(PassRegistry taken, registry());
  GRAFT_TRY(taken.add(set));
  sets_.push_back({std::move(set), Role::Added});
  return {};
}

Status Optimizer::add(PassRegistration pass) {
  GRAFT_ASSIGN(PassRegistry taken, registry());
  GRAFT_TRY(taken.add(pass));
  passes_.push_back(std::move(pass));
  return {};
}

Status Optimizer::add(PassPtr pass, std::optional<Stage> stage) {
  PassRegistry wrapper;
  GRAFT_TRY(wrapper.add(std::move(pass), stage));
  return add(wrapper.all().front());
}

Status Optimizer::enable(std::string_view set) {
  std::vector<std::string_view> optIn;
  for (Set& each : sets_) {
    if (each.rules->info().name == set) {
      if (each.role == Role::OptIn) each.role = Role::Added;
      return {};
    }
    if (each.role == Role::OptIn) optIn.push_back(each.rules->info().name);
  }
  return failure("", concat("there is no rule set ", quote(set), "; these can be enabled: ", join(optIn)));
}

std::vector<RuleSetPtr> Optimizer::ruleSets() const {
  std::vector<RuleSetPtr> sets;
  sets.reserve(sets_.size());
  for (const Set& set : sets_)
    sets.push_back(set.rules);
  return sets;
}

Result<PassRegistry> Optimizer::registry() const {
  GRAFT_ASSIGN(PassRegistry registry, handWrittenPasses(passes_));
  const auto createDefault = [self = *this](const PassOptions&) -> Result<PassPtr> {
    std::vector<RuleSetPtr> standard, added;
    for (const Set& set : self.sets_)
      if (set.role != Role::OptIn) (set.role == Role::Standard ? standard : added).push_back(set.rules);
    GRAFT_ASSIGN(const PassRegistry passes, handWrittenPasses(self.passes_));
    return standard::defaultPipeline(passes, standard, added);
  };
  GRAFT_TRY(registry.add(
      {.info = {.name = "default", .summary = "The default pipeline."}, .create = createDefault}));
  for (const Set& set : sets_)
    GRAFT_TRY(
        registry.add(set.rules, set.role == Role::OptIn ? std::nullopt : std::optional(set.rules->stage())));
  return registry;
}

Result<PassPtr> Optimizer::pipeline(std::string_view passes) const {
  GRAFT_ASSIGN(const PassRegistry all, registry());
  return all.parsePipeline(passes);
}

} // namespace graft

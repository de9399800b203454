#include "graft/optimizer.h"

#include "graft/passes.h"
#include "graft/pipeline.h"
#include "lowering.rules.h"
#include "optimizer/passes.h"
#include "optimizer/pipeline.h"
#include "optimizer/targets.h"
#include "optimizer/upgrade.h"
#include "optional.rules.h"
#include "runtime/support/text.h"
#include "targets.rules.h"

#include <algorithm>

namespace graft {
namespace {

Result<PassRegistry> builtInPasses() {
  PassRegistry registry;
  GRAFT_TRY(registerStructuralPasses(registry));
  Status status;
  std::apply([&](auto... create) { std::ignore = ((status = registry.add(create())) && ...); },
             passFactories);
  GRAFT_TRY(status);
  GRAFT_TRY(registry.add(standard::upgradeOpsetPass(optional::upgradeRules())));
  GRAFT_TRY(registry.add(standard::lowerPass()));
  return registry;
}

/// An added set that has the name of a standard one takes its place.
std::pair<std::vector<RuleSetPtr>, std::vector<RuleSetPtr>>
standardAndOwnLowerings(std::span<const RuleSetPtr> added) {
  std::vector<RuleSetPtr> standard = builtin_lowering::ruleSets(), own;
  standard.push_back(optional::decomposeRules());
  for (const RuleSetPtr& set : added) {
    const auto namesake = std::ranges::find(standard, set->info().name,
                                            [](const RuleSetPtr& each) { return each->info().name; });
    (namesake == standard.end() ? own.emplace_back() : *namesake) = set;
  }
  return {standard, own};
}

std::vector<RuleSetPtr> loweringsOfBuiltInTargets() {
  std::vector<RuleSetPtr> sets = builtin_targets::ruleSets();
  std::erase_if(sets, [](const RuleSetPtr& set) { return !target::isLowering(*set); });
  return sets;
}

} // namespace

Optimizer::Optimizer() {
  for (const RuleSetPtr& set : standard::standardSets())
    sets_.push_back({set, Role::Standard});
  for (RuleSetPtr& set : optional::ruleSets()) {
    standard::holdToDefaultTarget(*set);
    sets_.push_back({std::move(set), Role::OptIn});
  }
  // The files of the built-in targets also hold their own rules and lowerings.
  for (RuleSetPtr& set : builtin_targets::ruleSets()) {
    if (target::isTarget(*set))
      targets_.push_back(std::move(set));
    else if (!target::isLowering(*set))
      sets_.push_back({std::move(set), Role::OptIn});
  }
  standardSetCount_ = sets_.size();
}

Status Optimizer::add(RuleSetPtr set) {
  if (target::isTarget(*set) || target::isLowering(*set)) {
    (target::isTarget(*set) ? targets_ : addedLowerings_).push_back(std::move(set));
    return {};
  }
  const std::string& name = set->info().name;
  // The standard sets come first.
  for (Set& each : std::span(sets_).first(standardSetCount_)) {
    if (each.role == Role::Added || each.rules->info().name != name) continue;
    each = {std::move(set), each.role == Role::OptIn ? Role::Added : Role::Standard};
    return {};
  }
  GRAFT_TRY(claimName(name));
  sets_.push_back({std::move(set), Role::Added});
  return {};
}

Status Optimizer::add(PassRegistration pass) {
  GRAFT_TRY(PassRegistry().add(pass));
  GRAFT_TRY(claimName(pass.info.name));
  passes_.push_back(std::move(pass));
  return {};
}

Status Optimizer::claimName(const std::string& name) {
  const auto hasName = [&](const Set& set) { return set.rules->info().name == name; };
  if (name == "default" || std::ranges::any_of(std::span(sets_).first(standardSetCount_), hasName))
    return failure("", concat("a pass named ", quote(name), " is already registered"));
  return addedNames_.add(sequence({}, {.name = name}));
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

std::vector<RuleSetPtr> Optimizer::lowerings() const {
  auto [sets, own] = standardAndOwnLowerings(addedLowerings_);
  std::ranges::move(loweringsOfBuiltInTargets(), std::back_inserter(sets));
  std::ranges::move(own, std::back_inserter(sets));
  return sets;
}

Result<PassRegistry> Optimizer::registry() const {
  // A host's pass or set hides a built-in pass of its name, so that a release may add passes.
  const auto isHidden = [&](const std::string& name) {
    return std::ranges::any_of(passes_, [&](const auto& pass) { return pass.info.name == name; }) ||
           std::ranges::any_of(sets_, [&](const Set& set) { return set.rules->info().name == name; });
  };
  GRAFT_ASSIGN(const PassRegistry builtIn, builtInPasses());
  PassRegistry registry;
  for (const PassRegistration& pass : builtIn.all())
    if (!isHidden(pass.info.name)) GRAFT_TRY(registry.add(pass));
  for (const PassRegistration& pass : passes_)
    GRAFT_TRY(registry.add(pass));
  const auto createDefault = [self = *this](const PassOptions&) -> Result<PassPtr> {
    std::vector<RuleSetPtr> standard, added;
    for (const Set& set : self.sets_)
      if (set.role != Role::OptIn) (set.role == Role::Standard ? standard : added).push_back(set.rules);
    GRAFT_ASSIGN(const PassRegistry passes, builtInPasses());
    PassRegistry addedPasses;
    for (const PassRegistration& pass : self.passes_)
      GRAFT_TRY(addedPasses.add(pass));
    return standard::defaultPipeline(passes, addedPasses, standard, added);
  };
  GRAFT_TRY(registry.add(
      {.info = {.name = "default", .summary = "The default pipeline."}, .create = createDefault}));
  for (const Set& set : sets_)
    GRAFT_TRY(
        registry.add(set.rules, set.role == Role::OptIn ? std::nullopt : std::optional(set.rules->stage())));
  return registry;
}

Result<PassPtr> Optimizer::pipeline(std::string_view passes) const {
  return pipeline(TargetOptions(), passes);
}

Result<PassPtr> Optimizer::pipeline(const TargetOptions& options, std::string_view passes) const {
  const auto goal = std::make_shared<target::Goal>();
  GRAFT_ASSIGN(goal->target, target::Target::resolve(options.name, targets_));
  for (const std::string& op : options.without)
    GRAFT_TRY(goal->target.exclude(op));
  if (options.opset && (*options.opset < 7 || *options.opset > latestOpset))
    return failure("", concat("the opset must be from 7 to ", latestOpset, ", not ", *options.opset));
  if (options.opset) goal->target.opsets = uint64_t{1} << *options.opset;
  goal->target.keepsQdq = options.keepQdq;
  goal->lowerings = [backend = goal->target, hosts = addedLowerings_] {
    std::vector<RuleSetPtr> added = loweringsOfBuiltInTargets();
    std::erase_if(added, [&](const RuleSetPtr& set) { return !backend.sharesFileWith(*set); });
    added.insert(added.begin(), hosts.begin(), hosts.end());
    const auto [standard, own] = standardAndOwnLowerings(added);
    return target::Lowerings{RuleSet::merge("own-lowerings", own), RuleSet::merge("lowerings", standard)};
  };
  goal->standardAuthors = standard::standardSetNames();

  Optimizer withOwnSets = *this;
  for (Set& set : withOwnSets.sets_)
    if (set.role == Role::OptIn && goal->target.sharesFileWith(*set.rules)) set.role = Role::Standard;
  GRAFT_ASSIGN(const PassRegistry all, withOwnSets.registry());
  GRAFT_ASSIGN(PassPtr pass, passes.empty() ? sequence({}) : all.parsePipeline(passes));
  const auto reach = [pass, partial = options.partial](const std::shared_ptr<const target::Goal>& each) {
    return standard::within(each,
                            each->target.isRestrictive()
                                ? sequence({pass, standard::lowerPass(), standard::unshareConstantsPass(),
                                            standard::checkTargetPass(partial)})
                                : pass);
  };
  if (goal->target.opsets == 0 && goal->target.preferredOpset == 0) return reach(goal);
  GRAFT_ASSIGN(const PassRegistry builtIn, builtInPasses());
  return standard::moveToOpset(goal, builtIn, reach);
}

} // namespace graft

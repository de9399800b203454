#include "runtime/target/target.h"

#include "runtime/match/index.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <bit>

namespace graft::target {
namespace {

const match::RuleTable& tableOf(const RuleSet& set) { return *set.index().tables.front(); }

Status unknownTarget(std::string_view name, std::span<const RuleSetPtr> known, const RuleSet* heir) {
  std::vector<std::string_view> names;
  for (const RuleSetPtr& set : known)
    if (set.get() != heir) names.push_back(set->info().name);
  const std::string advice = didYouMean(name, names);
  return failure("", concat("there is no target ", quote(name),
                            heir ? concat(" for ", quote(heir->info().name), " to add to") : "",
                            advice.empty() ? "; there are " + join(names) : advice));
}

} // namespace

bool isTarget(const RuleSet& set) { return !set.index().tables.empty() && tableOf(set).target; }
bool isLowering(const RuleSet& set) { return !set.index().tables.empty() && tableOf(set).isLowering; }

Result<Target> Target::resolve(std::string_view name, std::span<const RuleSetPtr> known) {
  Target target;
  target.name = name;
  // A target is passed over once it is in the chain, so `target default : default` adds to the built-in one.
  do {
    const auto isNamed = [&](const RuleSetPtr& set) { return set->info().name == name; };
    const auto found = std::find_if(known.rbegin(), known.rend(), [&](const RuleSetPtr& set) {
      return isNamed(set) && std::ranges::count(target.owners_, set) == 0;
    });
    if (found == known.rend() && std::ranges::any_of(target.owners_, isNamed))
      return failure("", concat("target ", quote(name), " adds to itself"));
    if (found == known.rend())
      return unknownTarget(name, known, target.owners_.empty() ? nullptr : target.owners_.back().get());
    target.addLinesOf(*found);
    name = tableOf(**found).target->base;
  } while (!name.empty());
  return target;
}

void Target::addLinesOf(const RuleSetPtr& set) {
  owners_.push_back(set);
  const match::RuleTable& table = tableOf(*set);
  if (opsets == 0) opsets = table.target->opsets;
  if (preferredOpset == 0) preferredOpset = table.target->preferredOpset;
  for (Line line{&table}; line.index < table.rules.size(); ++line.index) {
    listsOperators_ |= line->kind == match::TargetLine::Allow;
    isRestrictive_ |= line->kind != match::TargetLine::Avoid;
    if (line->kind == match::TargetLine::Require) {
      // `require const` names the operator Constant.
      (line->operators.empty() ? requirements_ : constantRequirements_).push_back(line);
      continue;
    }
    for (const auto [domain, type] : line->operators)
      lines_[static_cast<size_t>(OperatorName(domain, type).op)].push_back(line);
  }
}

bool Target::sharesFileWith(const RuleSet& set) const {
  const auto fileOf = [](const RuleSet& each) {
    return tableOf(each).rules.empty() ? std::string_view() : tableOf(each).rules.front().info.file;
  };
  return std::ranges::any_of(owners_, [&](const RuleSetPtr& owner) { return fileOf(*owner) == fileOf(set); });
}

Status Target::exclude(std::string_view name) {
  const size_t colons = name.rfind("::");
  const OperatorName op = colons == std::string_view::npos
                              ? OperatorName("", name)
                              : OperatorName(name.substr(0, colons), name.substr(colons + 2));
  if (op.domain.empty() && op.op == Op::Unknown) {
    std::vector<std::string_view> names;
    for (const OpSchema& schema : allSchemas())
      if (schema.domain.empty()) names.push_back(schema.name);
    return failure("", concat("there is no operator ", quote(name), didYouMean(name, names)));
  }
  excluded_.push_back(op.str());
  isRestrictive_ = true;
  return {};
}

bool Target::excludes(const OperatorName& name) const {
  if (excluded_.empty()) return false;
  return name.domain.empty() ? std::ranges::count(excluded_, name.type) != 0
                             : std::ranges::count(excluded_, name.str()) != 0;
}

int64_t Target::nearestOpset(int64_t opset) const {
  if (opsets == 0) return opset;
  return std::clamp<int64_t>(opset, std::countr_zero(opsets), std::bit_width(opsets) - 1);
}

} // namespace graft::target

#include "test/property/rules/naive_matcher.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace graft::test {
namespace {

using Kind = RandomPattern::Kind;

struct Way {
  std::map<std::string, Value*> names;
  std::set<const Node*> matched, unshared;
  /// What `Op` is bound to.
  std::string anyOperator;
};
using Ways = std::vector<Way>;

Ways waysToMatch(const RandomPattern& pattern, Value& value, bool shared, Way way);

void append(Ways& ways, const Ways& more) { ways.insert(ways.end(), more.begin(), more.end()); }

Ways bind(const std::string& name, Value& value, Way way) {
  const Value& bound = *way.names.emplace(name, &value).first->second;
  const bool agrees =
      &bound == &value || (bound.constant() && value.constant() && *bound.constant() == *value.constant());
  return agrees ? Ways{way} : Ways{};
}

Ways matchOperands(const RandomPattern& pattern, const Node& node, bool shared, const Way& way) {
  if (node.inputs().size() != pattern.children.size()) return {};
  const bool commutes = std::ranges::find(randomOperators, pattern.text, &RandomOperator::name)->commutes;
  std::vector<size_t> order(pattern.children.size());
  std::iota(order.begin(), order.end(), 0);
  Ways all;
  do {
    Ways ways{way};
    for (size_t position = 0; position < order.size(); ++position)
      for (const Way& partial : std::exchange(ways, {}))
        append(ways, waysToMatch(pattern.children[position], *node.input(order[position]), shared, partial));
    append(all, ways);
  } while (commutes && std::next_permutation(order.begin(), order.end()));
  return all;
}

Ways matchBranch(const RandomPattern& pattern, const Graph& branch, bool shared, Way way) {
  Value* result = branch.outputs()[0];
  if (result->producer()->is(Op::Identity)) {
    way.matched.insert(result->producer());
    result = result->producer()->input(0);
  }
  return waysToMatch(pattern, *result, shared, std::move(way));
}

Ways matchBranches(const RandomPattern& pattern, const Node& node, bool shared, const Way& way) {
  const auto branch = [&](std::string_view name) { return node.attribute(name)->graphs()[0]; };
  Ways ways;
  // Attributes are matched in the order of the schema.
  for (const Way& partial : matchBranch(pattern.children[1], *branch("else_branch"), shared, way))
    append(ways, matchBranch(pattern.children[0], *branch("then_branch"), shared, partial));
  return ways;
}

Ways matchNode(const RandomPattern& pattern, const Node* node, bool shared, Way way) {
  if (!node) return {};
  if (pattern.kind == Kind::AnyOperator && way.anyOperator.empty())
    way.anyOperator = node->operatorName().type;
  const std::string wanted = pattern.kind == Kind::Operator      ? pattern.text
                             : pattern.kind == Kind::AnyOperator ? way.anyOperator
                             : pattern.kind == Kind::Branches    ? "If"
                                                                 : "Concat";
  if (node->operatorName().type != wanted) return {};
  way.matched.insert(node);
  if (!shared && !node->graph().parent()) way.unshared.insert(node);
  if (pattern.kind == Kind::Branches) return matchBranches(pattern, *node, shared, way);
  if (pattern.kind == Kind::Operator) return matchOperands(pattern, *node, shared, way);
  Ways ways;
  for (Value* input : node->inputs())
    append(ways, waysToMatch(pattern.children[0], *input, shared, way));
  return ways;
}

Ways waysToMatch(const RandomPattern& pattern, Value& value, bool shared, Way way) {
  switch (pattern.kind) {
  case Kind::Wildcard: return {way};
  case Kind::Name: return bind(pattern.text, value, std::move(way));
  case Kind::ConstantName: return value.constant() ? bind(pattern.text, value, std::move(way)) : Ways{};
  case Kind::Literal:
    return value.constant() && value.constant()->toDoubles()->front() == std::stod(pattern.text) ? Ways{way}
                                                                                                 : Ways{};
  case Kind::Shared: return waysToMatch(pattern.children[0], value, true, std::move(way));
  case Kind::Either: {
    Ways ways = waysToMatch(pattern.children[0], value, shared, way);
    append(ways, waysToMatch(pattern.children[1], value, shared, way));
    return ways;
  }
  default: return matchNode(pattern, value.producer(), shared, std::move(way));
  }
}

unsigned sizeOf(const RandomPattern& pattern) {
  unsigned size = pattern.kind >= Kind::Operator && pattern.kind <= Kind::Branches ? 1 : 0;
  for (const RandomPattern& child : pattern.children)
    size = pattern.kind == Kind::Either ? std::max(size, sizeOf(child)) : size + sizeOf(child);
  return size;
}

bool isGuardedOff(const RandomRule& rule, const Way& way) {
  using enum RandomRule::Guard;
  const Value& value = *way.names.at(rule.guarded);
  if (rule.guard == IsInput) return value.isGraphInput();
  if (rule.guard == IsOutput) return value.isGraphOutput();
  const auto isConstant = [&](const std::string& name) { return way.names.at(name)->constant() != nullptr; };
  // Every node of a random graph depends on an input, so only constants fold.
  return value.constant() && (rule.guard != IsOnlyConstant ||
                              std::ranges::count_if(rule.pattern.certainNames(), isConstant) == 1);
}

bool isAllowed(const RandomRule& rule, const Way& way, const Node* root) {
  if (!rule.guarded.empty() && isGuardedOff(rule, way)) return false;
  for (const std::string& name : rule.pattern.certainNames())
    if (way.names.at(name)->graph().parent()) return false;
  for (const Node* inner : way.unshared)
    for (const Use& use : inner->output()->uses())
      if (inner != root && !way.matched.contains(use.user())) return false;
  return true;
}

} // namespace

std::optional<Firing> matchNaively(const std::vector<RandomRule>& rules, Value& root, bool inserts) {
  std::vector<size_t> order(rules.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t rule) {
    return std::pair(rules[rule].priority, sizeOf(rules[rule].pattern));
  });
  for (const size_t rule : order) {
    for (const Way& way : waysToMatch(rules[rule].pattern, root, inserts, {})) {
      if (!isAllowed(rules[rule], way, root.producer())) continue;
      Firing firing{rule};
      for (const std::string& name : rules[rule].pattern.certainNames())
        firing.values.push_back(way.names.at(name));
      return firing;
    }
  }
  return std::nullopt;
}

std::set<const Node*> groupNaively(const RandomGrouping& rule, const Node& root) {
  const auto areSame = [](Value* a, Value* b) { return !bind("v", *a, {{{"v", b}}}).empty(); };
  const auto agree = [&](Value* a, Value* b) {
    const auto producer = [](Value* value) {
      return value->producer() ? value->producer()->operatorName().str() : "";
    };
    return rule.key == RandomGrouping::Key::Producer     ? producer(a) == producer(b)
           : rule.key == RandomGrouping::Key::IsConstant ? !a->constant() == !b->constant()
                                                         : areSame(a, b);
  };
  const auto isCall = [&](const Node& node) {
    return node.operatorName().type == rule.op && node.inputs().size() == 2;
  };
  const size_t orders = rule.commutes ? 2 : 1;
  for (size_t anchor = 0; isCall(root) && anchor < orders; ++anchor) {
    Value* x = root.input(anchor);
    std::vector<std::pair<const Node*, Value*>> ways;
    for (const Node& user : root.graph().nodes())
      for (size_t order = 0; order < orders; ++order)
        if (isCall(user) && std::ranges::count(user.inputs(), x) != 0 && areSame(user.input(order), x))
          ways.emplace_back(&user, user.input(1 - order));
    for (const auto& leader : ways) {
      std::set<const Node*> group;
      for (const auto& [user, y] : ways)
        if (agree(y, leader.second)) group.insert(user);
      if (group.size() >= rule.least) return group;
    }
  }
  return {};
}

} // namespace graft::test

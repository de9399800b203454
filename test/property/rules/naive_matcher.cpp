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

Ways matchNode(const RandomPattern& pattern, const Node* node, bool shared, Way way) {
  if (!node || node->operatorName().type != (pattern.kind == Kind::Operator ? pattern.text : "Concat"))
    return {};
  way.matched.insert(node);
  if (!shared) way.unshared.insert(node);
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
  unsigned size = pattern.kind == Kind::Operator || pattern.kind == Kind::AmongOperands ? 1 : 0;
  for (const RandomPattern& child : pattern.children)
    size = pattern.kind == Kind::Either ? std::max(size, sizeOf(child)) : size + sizeOf(child);
  return size;
}

bool isAllowed(const RandomRule& rule, const Way& way, const Node& root) {
  if (!rule.guarded.empty() && way.names.at(rule.guarded)->constant()) return false;
  for (const Node* inner : way.unshared)
    for (const Use& use : inner->output()->uses())
      if (inner != &root && !way.matched.contains(use.user())) return false;
  return true;
}

} // namespace

std::optional<Firing> matchNaively(const std::vector<RandomRule>& rules, Node& root) {
  std::vector<size_t> order(rules.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t rule) {
    return std::pair(rules[rule].priority, sizeOf(rules[rule].pattern));
  });
  for (const size_t rule : order) {
    for (const Way& way : waysToMatch(rules[rule].pattern, *root.output(), false, {})) {
      if (!isAllowed(rules[rule], way, root)) continue;
      Firing firing{rule};
      for (const std::string& name : rules[rule].pattern.certainNames())
        firing.values.push_back(way.names.at(name));
      return firing;
    }
  }
  return std::nullopt;
}

} // namespace graft::test

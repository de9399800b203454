// What the language says, with no plan and no shared code: rule by rule, and every way to match in turn.
#pragma once

#include "graft/ir.h"
#include "test/property/rules/random_rules.h"

namespace graft::test {

struct Firing {
  size_t rule;
  /// Of the rule's certain names, in alphabetical order.
  std::vector<Value*> values;
};

/// If the rules insert, they remove nothing, so others may use any result.
std::optional<Firing> matchNaively(const std::vector<RandomRule>& rules, Value& root, bool inserts = false);

/// The nodes that the rule replaces when it is tried at `root`.
std::set<const Node*> groupNaively(const RandomGrouping& rule, const Node& root);

} // namespace graft::test

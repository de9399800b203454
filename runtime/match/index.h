#pragma once

#include "graft/detail/match.h"

#include <array>

namespace graft::match {

/// The tables of a RuleSet, and what follows from all of them together.
struct Index {
  explicit Index(std::vector<std::shared_ptr<const RuleTable>> tables);

  struct Entry {
    const RuleTable* table;
    const Rule* rule;
    /// Into `rules` and `qualifiedNames`.
    unsigned info;
    unsigned tableNumber;
  };

  struct OperatorRole {
    struct Tree {
      decltype(RuleTable::select) select;
      const RuleTable* table;
      const unsigned* ranks;
    };
    /// Of the tables with a rule that starts there.
    std::vector<Tree> trees;
  };
  const OperatorRole& roleOf(Op op) const { return roles_[rolePlaces_[static_cast<size_t>(op)]]; }

  std::vector<std::shared_ptr<const RuleTable>> tables;
  /// The rules of all tables, the one that wins first.
  std::vector<Entry> ranking;
  /// For each table, where its rules are in `ranking`.
  std::vector<std::vector<unsigned>> ranks;
  /// Where the rules that start at a value are in `ranking`, ascending.
  std::vector<unsigned> valueRanks;
  std::vector<RuleInfo> rules;
  /// "set.rule".
  std::vector<std::string> qualifiedNames;
  /// Whether every table is `once`.
  bool once = true;
  /// Of a standard set: what it keeps to where no pipeline has chosen a target. Set before the set is shared.
  mutable std::unique_ptr<Extension> (*defaultBackend)(Model&, const PassContext&) = nullptr;

private:
  OperatorRole& addRole(Op op);
  void rank();

  /// The first is that of the operators which no rule names.
  std::vector<OperatorRole> roles_{1};
  std::array<uint16_t, opCount> rolePlaces_{};
};

} // namespace graft::match

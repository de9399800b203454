// What a backend takes: the lines of a `target` item and of those that it adds to, and what flags add.
#pragma once

#include "graft/detail/match.h"

#include <functional>

namespace graft::target {

struct Line {
  const match::RuleTable* table = nullptr;
  size_t index = 0;

  const match::Rule& rule() const { return table->rules[index]; }
  const match::TargetLine* operator->() const { return &table->target->lines[index]; }
  explicit operator bool() const { return table != nullptr; }
  friend bool operator==(const Line&, const Line&) = default;
};

class Target {
public:
  /// The last of `known` that has this name, with its bases.
  static Result<Target> resolve(std::string_view name, std::span<const RuleSetPtr> known);

  /// Forbids an operator, as "Einsum" or "com.microsoft::Gelu".
  Status exclude(std::string_view name);
  bool excludes(const OperatorName& name) const;

  /// The `allow`, `forbid` and `avoid` lines that name `op`. Op::Unknown stands for all other domains.
  std::span<const Line> linesAt(Op op) const { return lines_[static_cast<size_t>(op)]; }
  std::span<const Line> requirements() const { return requirements_; }
  /// The `require const` lines. They are asked only of the finished model, whose nodes they leave legal.
  std::span<const Line> constantRequirements() const { return constantRequirements_; }
  /// Whether it has an `allow`.
  bool listsOperators() const { return listsOperators_; }
  /// Whether any node can be illegal.
  bool isRestrictive() const { return isRestrictive_ || obstacle; }
  /// The opset nearest to `opset` that the target takes.
  int64_t nearestOpset(int64_t opset) const;
  /// Whether the set is written in the file of this target, or of one that it adds to.
  bool sharesFileWith(const RuleSet& set) const;

  std::string name;
  /// Bit n is set if it takes opset n. 0 if it takes all.
  uint64_t opsets = 0;
  /// An older model is raised towards this opset, as far as that goes well. 0 if there is none.
  int64_t preferredOpset = 0;
  /// QuantizeLinear and DequantizeLinear stay where they are.
  bool keepsQdq = false;
  /// One more reason why a node is illegal, or "". May be empty.
  std::function<std::string(const Node&)> obstacle;
  /// Whether a legal node will be right on fewer inputs than it is now. A rewrite may build one only in the
  /// place of another. May be empty.
  std::function<bool(const Node&)> hasCaveat;

private:
  void addLinesOf(const RuleSetPtr& set);

  std::vector<RuleSetPtr> owners_;
  std::vector<std::vector<Line>> lines_{opCount};
  std::vector<Line> requirements_, constantRequirements_;
  std::vector<std::string> excluded_;
  bool listsOperators_ = false, isRestrictive_ = false;
};

bool isTarget(const RuleSet& set);
bool isLowering(const RuleSet& set);

} // namespace graft::target

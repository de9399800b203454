// Keeps a model within a target while passes run.
#pragma once

#include "graft/pass_context.h"
#include "runtime/ir/backend.h"
#include "runtime/target/search.h"

namespace graft::target {

/// A target, with what a pipeline has for reaching it.
struct Goal {
  Target target;
  /// Called only once a node is illegal.
  std::function<Lowerings()> lowerings;
  /// The sets that keep to the `avoid` lines.
  std::vector<std::string> standardAuthors;
};

/// A rewrite of legal nodes may build only legal ones. One that removes an illegal node may build others, if
/// lowering those is no worse.
class Enforcement final : public Backend {
public:
  Enforcement(std::shared_ptr<const Goal> goal, Model& model, const Settings& settings);

  const Goal& goal() const { return *goal_; }
  Judge& judge() const;
  Search& search();
  /// Fails once a native function in a line or a lowering has thrown.
  Status status() const;

  bool isRestrictive() const override { return goal_->target.isRestrictive(); }
  std::string objectionTo(std::string_view author, std::span<Node* const> built,
                          std::span<Node* const> removed) override;
  bool allowsReplacing(const Value& old, const Value& replacement) const override;
  bool allowsAbsorbing(const Value& value) const override;
  bool allowsFolding(const Node& node, std::span<Value* const> constants) const override;
  std::unique_ptr<Extension> cloneFor(Model& clone, FunctionRef<Value*(const Value&)>) const override;

private:
  bool isPinned(const Node* node) const;
  bool usersStayLegal(const Value& old, const Value& replacement) const;
  /// How many cannot be lowered, and what the others cost.
  std::pair<size_t, double> costOf(std::span<Node* const> nodes);

  std::shared_ptr<const Goal> goal_;
  Model& model_;
  /// Both are made on first use, which most runs for the default target never come to.
  mutable std::optional<Judge> judge_;
  std::optional<Search> search_;
  mutable PassContext context_;
};

} // namespace graft::target

// Everything that ships with Graft, and the default pipeline. Link Graft::std.
#pragma once

#include "graft/pass_registry.h"
#include "graft/rule_set.h"

namespace graft {

/// What a model is optimized for.
struct TargetOptions {
  /// A built-in target, or one that has been added.
  std::string name = "default";
  /// Operators that it does not take either.
  std::vector<std::string> without;
  /// Takes the place of the target's own opset.
  std::optional<int64_t> opset;
  /// Leaves every QuantizeLinear and DequantizeLinear where it stands.
  bool keepQdq = false;
  /// Illegal nodes that are left give a warning, and not an error.
  bool partial = false;
};

/// The standard passes and rule sets, and those that a host adds to them.
class Optimizer {
public:
  Optimizer();

  /// Runs `set` at its stage of the default pipeline. It takes the place of a standard set of the same name.
  /// A `lowering` set joins the lowerings instead, and a target the targets.
  Status add(RuleSetPtr set);
  /// With a stage, the default pipeline runs the pass there. The name of a set or of an added pass is
  /// refused; a built-in pass of that name is hidden from lists of passes.
  Status add(PassRegistration pass);
  Status add(PassPtr pass, std::optional<Stage> stage);
  /// Has the default pipeline run one of the standard sets that it leaves out, such as "ort".
  Status enable(std::string_view set);

  /// The standard sets, then the added ones.
  std::vector<RuleSetPtr> ruleSets() const;
  /// Likewise the `lowering` sets and the targets, which are no passes.
  std::vector<RuleSetPtr> lowerings() const;
  std::vector<RuleSetPtr> targets() const { return targets_; }
  /// Every pass and set by name; "default" is the default pipeline.
  Result<PassRegistry> registry() const;
  /// The passes that a list such as "inline,cse{size-limit=10}" names.
  Result<PassPtr> pipeline(std::string_view passes = "default") const;
  /// The same, for a target. It fails on a model that it cannot make legal.
  Result<PassPtr> pipeline(const TargetOptions& target, std::string_view passes = "default") const;

private:
  enum class Role : uint8_t { Standard, OptIn, Added };
  struct Set {
    RuleSetPtr rules;
    Role role;
  };

  /// Refuses one that is taken, or that a list of passes could not spell.
  Status claimName(const std::string& name);

  std::vector<Set> sets_;
  size_t standardSetCount_ = 0;
  PassRegistry addedNames_;
  std::vector<RuleSetPtr> addedLowerings_, targets_;
  std::vector<PassRegistration> passes_;
};

} // namespace graft

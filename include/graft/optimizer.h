// Everything that ships with Graft, and the default pipeline. Link Graft::std.
#pragma once

#include "graft/pass_registry.h"
#include "graft/rule_set.h"

namespace graft {

/// The standard passes and rule sets, and those that a host adds to them.
class Optimizer {
public:
  Optimizer();

  /// Runs `set` at its stage of the default pipeline. It takes the place of a standard set of the same name.
  Status add(RuleSetPtr set);
  /// With a stage, the default pipeline runs the pass there. A name that is taken is refused.
  Status add(PassRegistration pass);
  Status add(PassPtr pass, std::optional<Stage> stage);
  /// Has the default pipeline run one of the standard sets that it leaves out, such as "ort".
  Status enable(std::string_view set);

  /// The standard sets, then the added ones.
  std::vector<RuleSetPtr> ruleSets() const;
  /// Every pass and set by name; "default" is the default pipeline.
  Result<PassRegistry> registry() const;
  /// The passes that a list such as "inline,cse{size-limit=10}" names.
  Result<PassPtr> pipeline(std::string_view passes = "default") const;

private:
  enum class Role : uint8_t { Standard, OptIn, Added };
  struct Set {
    RuleSetPtr rules;
    Role role;
  };

  std::vector<Set> sets_;
  std::vector<PassRegistration> passes_;
};

} // namespace graft

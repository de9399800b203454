#pragma once

#include "compiler/interpret/load.h"
#include "graft/pass_context.h"

namespace graft::interpret {

/// Says why a rule does not fire where it nearly does. Add it to PassContext::observers, run the passes, and
/// ask for the report. It looks at the model as the rule's set last left it. A compiled rule is read again
/// from its source.
class Explainer final : public PassObserver {
public:
  /// The rule is the one that `context.settings.explain` names.
  Explainer(const PassContext& context, LoadOptions options)
      : context_(context), options_(std::move(options)) {}

  /// Fails, with a suggestion, unless one of `sets` has the rule.
  Status checkName(std::span<const RuleSetPtr> sets) const;

  Status afterPass(const Pass& pass, const Model& model, size_t changes) override;

  /// Notes: how often the rule fired, and then the closest candidates, each with the part of the rule that
  /// failed.
  std::vector<Diagnostic> report() const;
  /// Whether there is something to say though the run has failed.
  bool hasCandidates() const;

private:
  struct Subject;
  Status examine(const RuleSet& set, const Model& model);

  const PassContext& context_;
  LoadOptions options_;
  std::vector<std::shared_ptr<Subject>> subjects_;
};

} // namespace graft::interpret

#pragma once

#include "graft/rule_set.h"
#include "runtime/rewrite/driver.h"

namespace graft {
struct Settings;
} // namespace graft

namespace graft::match {

class Attempt;

/// Whether the settings let the rule fire. With `only`, it must also have that name.
bool isEnabled(const RuleInfo& rule, const Settings& settings, std::string_view only = {});
/// Leaves in `attempt.selected` the ranks of the rules that may match at `node`, in order.
void selectRules(const Index& index, Attempt& attempt, const Node& node);
/// The error, if a native function threw while `rule` was tried at `root`.
Status faultOf(const Attempt& attempt, const RuleInfo& rule, const Value& root);

struct RunOptions {
  /// If not empty, the only rule that runs, as "name" or "set.name".
  std::string_view only;
  /// Nodes that the run made are not matched again, whatever the set says.
  bool once = false;
  /// Hears of each node that the transaction would not build, and of each rewrite that it dropped.
  FunctionRef<void(const RuleInfo&, const rewrite::Refusal&)> onRefusal;
};

/// What RuleSet::run() does, with options for tools. Returns the number of rewrites.
Result<size_t> runRules(const RuleSet& set, Model& model, PassContext& context,
                        const RunOptions& options = {});

/// For a caller that drives the set itself. The set, the model and `options.onRefusal` must outlive it.
std::unique_ptr<rewrite::Rewriter> makeRewriter(const RuleSet& set, Model& model, const Settings& settings,
                                                const RunOptions& options = {});

} // namespace graft::match

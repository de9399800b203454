// A base for passes that look at one node at a time.
#pragma once

#include "graft/pass.h"

namespace graft {

namespace detail {
/// Offers each node in `scope` to `visit`, and counts how often that says true.
Result<PassResult> countRewrites(Model& model, const Scope& scope, FunctionRef<Result<bool>(Node&)> visit);
} // namespace detail

/// Goes once, in order, through the nodes in the pass's scope. Where match() finds something, rewrite() gets
/// it. A rewrite may insert and erase any node; the nodes that it makes are not visited.
template <class Match>
class NodePass : public Pass {
public:
  using Pass::Pass;

  virtual std::optional<Match> match(const Node& node) const = 0;
  /// Must change the model, or fail.
  virtual Status rewrite(Node& node, Match& found, PassContext& context) const = 0;

  Result<PassResult> run(Model& model, PassContext& context) const final {
    return detail::countRewrites(model, info().scope, [&](Node& node) -> Result<bool> {
      std::optional<Match> found = match(node);
      if (found) GRAFT_TRY(rewrite(node, *found, context));
      return found.has_value();
    });
  }
};

} // namespace graft

#pragma once

#include "graft/patterns.h"
#include "runtime/pattern/term_data.h"
#include "runtime/rewrite/transaction.h"
#include "runtime/rewrite/watch.h"

namespace graft::pattern {

/// Finds each way in which a term matches, and backtracks through them.
class Matcher {
public:
  /// Called with a whole match. True ends the search.
  using Continuation = FunctionRef<bool()>;

  explicit Matcher(rewrite::Watch& watch) : watch_(watch) {}

  /// Whether `then` accepted a match of `term` at `value`, which is null for an omitted input.
  bool match(const Term& term, Value* value, Continuation then) {
    return match(term, value, nullptr, false, then);
  }

  /// Valid during the continuation.
  std::vector<Match::Binding> bindings;
  std::vector<rewrite::MatchedNode> nodes;

private:
  bool match(const Term& term, Value* value, const Node* user, bool shared, Continuation then);
  bool matchNode(const detail::TermData& term, Node& node, bool shared, Continuation then);
  bool matchInputs(std::span<const Term> terms, std::span<Value* const> values, const Node& user, bool shared,
                   Continuation then);

  rewrite::Watch& watch_;
};

} // namespace graft::pattern

// Runs rewrites to a fixed point from a worklist. Nothing rescans the graph: a change requeues only the nodes
// whose tries have read what it changed.
#pragma once

#include "graft/pass.h"
#include "runtime/rewrite/transaction.h"
#include "runtime/rewrite/watch.h"

namespace graft::rewrite {

/// What the driver runs: a generated or interpreted rule set, or patterns written in C++.
class Rewriter {
public:
  virtual ~Rewriter() = default;

  /// Whether a match can start at a node with this operator. Op::Unknown stands for all other domains.
  virtual bool startsAt(Op op) const = 0;
  /// Whether a match can start at any value. Then it is tried at sources too: inputs and initializers.
  virtual bool startsAtValues() const { return false; }

  /// Tries the rules at `node` until one commits; `transaction` has begun in the node's graph. Returns that
  /// rule's name, which outlives the run, or "" if none did.
  virtual std::string_view rewriteAt(Node& node, Transaction& transaction) = 0;
  virtual std::string_view rewriteAtSource(Value& /*source*/, Transaction& /*transaction*/) { return {}; }
  /// An error after which nothing more has been rewritten.
  virtual Status status() const { return {}; }

  /// A try tells it what it reads. Null unless the driver runs it.
  Watch* watch = nullptr;
};

struct DriverOptions {
  Scope scope;
  /// Nodes that this run made are not matched from. A rewriter asks isNew() about the rest of a match.
  bool once = false;
  /// The same for all runs of the same rules, if they may keep their worklist.
  const void* identity = nullptr;
};

/// Whether `node` was made after `firstNewId`, which is Model::nodeIdLimit() at the start of a run.
inline bool isNew(const Node& node, size_t firstNewId) { return node.id() >= firstNewId; }

/// The graph's inputs, and then its other initializers.
std::vector<Value*> sourcesOf(const Graph& graph);

/// Returns the number of rewrites, which it also adds to the context's statistics, and honours
/// Settings::maxRewrites. Rules that undo each other or grow without end give an error that names them.
Result<size_t> runToFixedPoint(Model& model, Rewriter& rewriter, PassContext& context,
                               const DriverOptions& options);

} // namespace graft::rewrite

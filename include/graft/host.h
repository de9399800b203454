// Passes on a host's own graph.
//
// The host describes its graph, and Graft runs the pass on a mirror of it that borrows the weights. Only when
// the pass has succeeded is the host told the edits: these nodes are new, these uses move, these nodes are
// gone. What no pass touched is never mentioned.
#pragma once

#include "graft/run.h"

namespace graft::host {

/// The host's own identity of a graph, a node or a value. Null stands for an omitted input or output.
using Handle = void*;
using Handles = std::span<const Handle>;

class Mirror;

/// Takes down one graph. Nodes come in topological order, and a subgraph may use the values around it. A
/// value that nothing has defined becomes an input of the main graph.
class Description {
public:
  Description(Mirror& mirror, Graph& graph) : mirror_(mirror), graph_(graph) {}

  /// About how many nodes will follow. Saying so first saves time.
  void expect(size_t nodes);
  void input(Handle value);
  /// A weight or a Constant. The host need not keep it among its nodes, but it has a handle as if it did.
  void constant(Handle node, Handle value, Tensor tensor);
  /// An operator of any domain. One that Graft does not know is removed only if nothing uses its results.
  void node(Handle node, const OperatorName& name, Handles inputs, Handles outputs,
            std::vector<Attribute> attributes = {});
  /// Something that is no operator, such as a store or a call; only in the main graph. Such nodes are never
  /// removed, stay in their order, and suit every target.
  void foreign(Handle node, Handles inputs, Handles outputs);
  /// Has the host describe `graph`, for an attribute of the next node.
  Attribute subgraph(std::string_view name, Handle graph);
  void output(Handle value);

private:
  Mirror& mirror_;
  Graph& graph_;
};

/// In `graph`, before the node `next`, or last if that is null.
struct Place {
  Handle graph = nullptr, next = nullptr;
};

struct NewValue {
  /// Null for an omitted output.
  const Facts* facts = nullptr;
  /// A value of the host that holds the same result, and whose type therefore fits. May be null.
  Handle replaces = nullptr;
};

/// All of it lives only as long as the call that is given it. A new constant is a Constant with a `value`.
struct NewNode {
  Place place;
  const OperatorName& name;
  Handles inputs;
  std::span<const NewValue> outputs;
  /// Each graph among them follows through Host::addSubgraph().
  std::span<const Attribute> attributes;
  /// The host's nodes that it came from, the nearest first, and at most `maxOrigins`.
  Handles origins;
};

inline constexpr size_t maxOrigins = 64;

/// A new node with its outputs, or a new subgraph with its inputs.
struct Added {
  Handle handle = nullptr;
  std::vector<Handle> values;
};

/// The edits come in the order of the functions below: first all that is added, which alone may fail. If it
/// does, what was added is erased again. Between two edits, the nodes may be out of order.
class Host {
public:
  virtual ~Host() = default;

  virtual void describe(Handle graph, Description& description) = 0;
  /// Asked of inputs, of outputs and of the results of unknown nodes, and believed. Dims that have one name
  /// have one size.
  virtual Type typeOf(Handle value) = 0;
  /// Hears the warnings and the failure, each with the node that it speaks of, or null.
  virtual void report(const Diagnostic& /*diagnostic*/, Handle /*node*/) {}

  virtual Result<Added> addNode(const NewNode& node) = 0;
  /// An empty graph for an attribute of the new node `owner`.
  virtual Result<Added> addSubgraph(Handle owner, std::string_view attribute,
                                    std::span<const NewValue> inputs) = 0;

  virtual void move(Handle node, Place place) = 0;
  virtual void setInput(Handle node, size_t position, Handle value) = 0;
  /// A new subgraph gets its outputs in order.
  virtual void setOutput(Handle graph, size_t position, Handle value) = 0;
  /// With all that is left in its subgraphs. Nothing else uses its results.
  virtual void erase(Handle node) = 0;
};

struct Outcome {
  Statistics statistics;
  /// A target may have chosen another opset, and a rule may have imported a domain.
  std::vector<OpsetImport> opsets;
};

/// Runs a pass or a pipeline on `graph`. One that changes the graph's inputs or its outputs' types fails.
/// After a failure, the host's graph is as it was.
Result<Outcome> run(const Pass& pass, Host& host, Handle graph, std::vector<OpsetImport> opsets,
                    const RunOptions& options = {});

} // namespace graft::host

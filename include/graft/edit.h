// Edits that take several steps on the IR, and keep a graph's interface whole.
#pragma once

#include "graft/ir.h"

namespace graft {

/// Moves every use of `old` to `replacement`, which holds the same result and is defined before each of
/// them. Where `old` is a graph's output, its name, declared type and place among the outputs survive:
/// `replacement` takes them over if it can, and otherwise an Identity does. The producer of `old` stays.
void replaceAllUses(Value& old, Value& replacement);

/// Whether replaceAllUses() would have to add an Identity.
bool replacingNeedsIdentity(const Value& old, const Value& replacement);

/// Erases `node` if nothing uses its outputs, and then, likewise, the nodes and initializers that only it
/// kept alive. Returns the number of nodes erased.
size_t eraseIfDead(Node& node);
/// The same for an initializer, or for a value's producer.
size_t eraseIfDead(Value& value);

/// Whether the node always gives the same outputs for the same inputs. False for random operators, a Dropout
/// that may be training, unknown operators, and calls and subgraphs that hold any of these.
bool isDeterministic(const Node& node);

/// Moves nodes only as far as needed to put each after what it uses, in `graph` and its subgraphs. Returns
/// the number of graphs that changed. A cycle is an error that names its nodes.
Result<size_t> sortTopologically(Graph& graph);

/// Checks the IR's invariants: use lists, scopes, order, unique names, and each node against its schema.
Status verify(const Model& model);

} // namespace graft

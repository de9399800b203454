// `replace y with f(y)`: the new nodes read `y`, and its other readers get their result.
#pragma once

#include "graft/ir.h"

namespace graft::rewrite {

/// Whether drafts compute `result` from `value`.
bool isDraftedFrom(const Value& result, const Value& value);

/// The uses of `value` that a rewrite can give another value. Those in drafts do not count, nor does an
/// output of the model that is its input too, since the two share a name.
std::vector<Use*> readersOf(Value& value);

/// The first node of the value's graph that reads it, itself or in a subgraph. Null if none does.
Node* firstReaderOf(Value& value);

/// Makes `readers` of `old` read `with`, which is live and has no name to keep. Unlike replaceAllUses(), it
/// does not say that the two are the same tensor: `old` keeps its encoding, and its name unless that is an
/// output's.
void moveReaders(std::span<Use* const> readers, Value& old, Value& with);

} // namespace graft::rewrite

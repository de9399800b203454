// Encodings at nodes that only move elements. Rounding before such a node is the same as rounding after it,
// so the encoding is kept on the tensor that is computed, where a back end needs it and where it holds up no
// move.
#pragma once

#include "graft/model.h"

namespace graft::llm {

/// Whether the result of a change of layout is not encoded, or just as its input is.
bool addsNoRounding(const Node& node);

bool canCarryEncoding(const Value& derived, const Value& origin, const Derivation& how);

/// Tells the trace where `derived` comes from, without giving it an encoding.
void traceOnly(Value& derived, Value& origin, const Derivation& how);

/// replaceAllUses() for a replacement whose numbers are rounded already. Only as a graph's output does it
/// take the encoding.
void replaceByRounded(Value& old, Value& replacement);

/// If `computed` is seen only through a chain of Transposes and Reshapes whose end is encoded, moves that
/// encoding and the name to it.
void hoistEncoding(Value& computed);

} // namespace graft::llm

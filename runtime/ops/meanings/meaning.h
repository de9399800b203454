// The part of an operator's record that proofs read: when it runs, its shape, and its element at an index.
#pragma once

#include "runtime/symbolic/call.h"

namespace graft::ops {

using Meaning = void (*)(symbolic::Call&);

/// Null if there is none for this version of the operator.
Meaning meaningOf(const OpSchema& schema);

} // namespace graft::ops

// The values that are judged apart from any node: constants, and inputs that nothing reads.
#pragma once

#include "runtime/target/judge.h"

namespace graft::target {

/// Gives each reader its own copy of a constant that fails a `require const`. Returns the number of copies.
size_t unshareConstants(Model& model, Judge& judge);

/// Each such value that fails a `require`, with that line.
std::vector<std::pair<Value*, Line>> illegalValues(Model& model, Judge& judge);

} // namespace graft::target

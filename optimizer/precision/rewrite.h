// Carries out what has been decided for a Flow.
#pragma once

#include "optimizer/precision/flow.h"

namespace graft::precision {

/// Converts the units that are not kept, with their constants, and puts a Cast wherever two disagree. The
/// model's inputs and outputs keep their names and types. Returns the number of units that changed.
Result<size_t> convertUnits(Flow& flow);

/// Removes the Casts that give the type that they are given, and those that nothing reads.
void removeIdleCasts(Model& model);

/// A draft, whose result is named after `value` and declared like it.
Node& createCast(Value& value, ElementType type);

} // namespace graft::precision

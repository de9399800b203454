// Putting together two declarations of one value.
#pragma once

#include "graft/ir.h"

namespace graft {

/// All that `a` and `b` say. A size wins over a name, and of two names `a`'s stays. Types that contradict
/// each other are an error.
Result<Type> mergeTypes(const Type& a, const Type& b);

/// Adds what `source` declares to `target`, which holds the same result. After a failure `target` is as it
/// was.
Status mergeDeclaredType(Value& target, const Value& source);

} // namespace graft

// Finds a misspelt operator in a string that `producer(v)` is compared with.
#pragma once

#include "compiler/sema/body.h"

namespace graft::sema {

/// `comparison` is any call of a built-in.
void warnAboutProducerNames(Body& body, const Expr& comparison);

} // namespace graft::sema

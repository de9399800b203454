// The names from runtime/symbolic that the prover works with.
#pragma once

#include "runtime/symbolic/call.h"

namespace graft::check::prove {

using namespace symbolic;
// The enclosing namespaces have other things of these names.
using symbolic::Argument;
using symbolic::only;
using symbolic::Term;
using symbolic::TypeSet;

} // namespace graft::check::prove

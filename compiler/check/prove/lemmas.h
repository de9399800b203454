#pragma once

#include "compiler/check/prove/symbolic.h"

namespace graft::check::prove {

/// What is true of a term that the solver sees only as an unknown function of its operands.
Terms lemmasAbout(Term term);

} // namespace graft::check::prove

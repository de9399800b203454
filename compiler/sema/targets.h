#pragma once

#include "compiler/sema/compilation.h"

namespace graft::sema {

/// The module's targets, without the lines that have an error.
std::vector<Target> checkTargets(Compilation& compilation, Module& module);

} // namespace graft::sema

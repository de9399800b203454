#pragma once

#include "compiler/sema/load.h"

namespace graft::library {

/// The .rules files under rules/ and the generated groups.rules, as "std/NAME.rules", sorted by path.
std::span<const sema::EmbeddedSource> standardSources();

} // namespace graft::library

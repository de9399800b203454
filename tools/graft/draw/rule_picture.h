#pragma once

#include "compiler/sema/program.h"
#include "tools/graft/draw/picture.h"

namespace graft::draw {

/// What the rule matches beside what it builds, with its guards below.
Picture drawRule(const sema::Rule& rule);

} // namespace graft::draw

#pragma once

#include "graft/model.h"

namespace graft::test {

/// Of `randomOperators`, Concats and Ifs. Its constants are scalars, two of each number.
std::unique_ptr<Model> randomGraph(unsigned seed);

} // namespace graft::test

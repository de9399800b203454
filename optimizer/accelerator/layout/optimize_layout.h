// `optimize-layout`. docs/layout.md describes it.
#pragma once

#include "graft/pass.h"

namespace graft::llm {

PassPtr createOptimizeLayoutPass();

} // namespace graft::llm

// `canonicalize-gemm` and `linear-to-conv`. docs/layout.md describes them.
#pragma once

#include "graft/pass.h"

namespace graft::llm {

PassPtr createCanonicalizeGemmPass();

/// The pass warns of each layer that it leaves, and fails if it converts none.
PassPtr createLinearToConvPass();

} // namespace graft::llm

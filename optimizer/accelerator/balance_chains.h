// `balance-chains`. docs/layout.md describes it.
#pragma once

#include "graft/pass_registry.h"

namespace graft::llm {

PassRegistration balanceChainsRegistration();

} // namespace graft::llm

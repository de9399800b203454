#pragma once

#include "graft/passes.h"
#include "graft/pipeline.h"
#include "test/unit/support/models.h"

namespace graft::test {

inline PassRegistry structuralPasses() {
  PassRegistry registry;
  if (const Status status = registerStructuralPasses(registry); !status)
    throw std::runtime_error(status.error().str());
  return registry;
}

/// Runs a list of structural passes, and returns their changes.
inline size_t runPasses(std::string_view list, Model& model, Settings settings = {.verifyEach = true}) {
  PassContext context(std::move(settings));
  return valueOf(runPass(*valueOf(structuralPasses().parsePipeline(list)), model, context)).changes;
}

} // namespace graft::test

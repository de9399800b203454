#include "rules/llm/passes.h"

#include "graft/passes.h"
#include "graft/pipeline.h"
#include "graft/shape_inference.h"
#include "runtime/fold/fold_constants.h"

namespace graft::llm {

Status registerAcceleratorPasses(PassRegistry& /*registry*/) { return {}; }

Result<size_t> canonicalize(Model& model, PassContext& context) {
  PassRegistry registry;
  GRAFT_TRY(registerStructuralPasses(registry));
  GRAFT_TRY(registry.add(fold::createFoldConstantsPass()));
  GRAFT_TRY(registry.add(createSimplifyShapesPass()));
  GRAFT_TRY(registry.add(createRepairValueInfoPass()));
  GRAFT_ASSIGN(
      const PassPtr pipeline,
      registry.parsePipeline("inline{best-effort},lift-constants,remove-dropout,remove-identity,dead-code,"
                             "repeat{steps=64}(fold-constants,remove-identity,simplify-shapes,cse,dead-code),"
                             "unused-functions,repair-value-info"));
  GRAFT_ASSIGN(const PassResult result, runPass(*pipeline, model, context));
  return result.changes;
}

} // namespace graft::llm

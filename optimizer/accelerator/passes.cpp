#include "optimizer/accelerator/passes.h"

#include "graft/passes.h"
#include "graft/pipeline.h"
#include "graft/shape_inference.h"
#include "runtime/fold/fold_constants.h"
#include "runtime/support/text.h"

namespace graft::llm {

Result<size_t> canonicalize(Model& model, PassContext& context) {
  PassRegistry registry;
  GRAFT_TRY(registerStructuralPasses(registry));
  GRAFT_TRY(registry.add(fold::createFoldConstantsPass()));
  GRAFT_TRY(registry.add(createSimplifyShapesPass()));
  GRAFT_TRY(registry.add(createRepairValueInfoPass()));
  GRAFT_ASSIGN(
      const PassPtr pipeline,
      registry.parsePipeline("inline{best-effort},lift-constants,remove-dropout,remove-identity,dead-code,"
                             "repeat{steps=64}(fold-constants,remove-identity,simplify-shapes,"
                             "dedup-initializers,cse,dead-code),"
                             "unused-functions,repair-value-info"));
  GRAFT_ASSIGN(const PassResult result, runPass(*pipeline, model, context));
  return result.changes;
}

PassPtr createCanonicalizePass() {
  return makePass({.name = "canonicalize", .idempotent = true}, canonicalize);
}

Status reportLeft(size_t converted, std::vector<Diagnostic> left, std::string_view verdict,
                  std::string_view ifNoneFound, const PassContext& context) {
  if (converted != 0) {
    for (const Diagnostic& each : left)
      context.warn(each.place, each.message);
    return {};
  }
  if (left.empty()) return failure("", concat(verdict, ": ", ifNoneFound));
  for (Diagnostic& each : left)
    each.severity = Severity::Note;
  return Diagnostic{.message = std::string(verdict), .notes = std::move(left)};
}

} // namespace graft::llm

#include "optimizer/accelerator/layout/optimize_layout.h"

#include "graft/pipeline.h"
#include "llm.rules.h"
#include "optimizer/accelerator/layout/region.h"
#include "optimizer/accelerator/passes.h"
#include "standard.rules.h"

namespace graft::llm {
namespace {

Result<size_t> moveAllRegions(Model& model, PassContext& context) {
  size_t moved = 0;
  for (Graph* graph : graphsIn(model, {}))
    moved += moveRegions(*graph, context, {.author = "optimize-layout"});
  return moved;
}

/// Merges neighbours by `rules`, and moves regions, until neither finds anything.
PassPtr settle(std::vector<RuleSetPtr> rules) {
  rules.insert(rules.end(), {standard::reshapesRules(), standard::transposesRules(), layoutRules()});
  return repeat({RuleSet::merge("layout-rules", rules), createCanonicalizePass(),
                 makePass({.name = "move-layout-regions"}, moveAllRegions)},
                {.maxSteps = 64});
}

Result<size_t> optimizeLayout(Model& model, PassContext& context) {
  // A permutation of unit axes may still cancel another, so it becomes a Reshape only at the end.
  const PassPtr steps = sequence({settle({}), settle({unitAxesRules()})});
  GRAFT_ASSIGN(const PassResult result, runPass(*steps, model, context));
  return result.changes;
}

} // namespace

PassPtr createOptimizeLayoutPass() {
  return makePass({.name = "optimize-layout",
                   .summary = "Moves Transposes and Reshapes until they cancel or fold into weights."},
                  optimizeLayout);
}

} // namespace graft::llm

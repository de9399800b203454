// The hand-written passes beyond the structural ones. docs/passes.md describes them.
#pragma once

#include "graft/shape_inference.h"
#include "optimizer/accelerator/experts/adapt.h"
#include "optimizer/accelerator/heads/split_heads.h"
#include "optimizer/accelerator/layout/optimize_layout.h"
#include "optimizer/accelerator/resize/resize.h"
#include "optimizer/batch/free_batch.h"
#include "optimizer/interface/edits.h"
#include "optimizer/move_transposes.h"
#include "optimizer/precision/convert_types.h"
#include "optimizer/take/take.h"
#include "optimizer/tie_weights.h"
#include "runtime/fold/fold_constants.h"
#include "runtime/shape/check_types.h"
#include "runtime/shape/declare_outputs.h"
#include "runtime/shape/hide_disputed_shapes.h"

#include <tuple>

namespace graft {

namespace llm {
PassRegistration balanceChainsRegistration();
PassPtr createCanonicalizeGemmPass();
/// The pass warns of each layer that it leaves, and fails if it converts none.
PassPtr createLinearToConvPass();
} // namespace llm

/// Each function returns a pass or a PassRegistration. `graft list` keeps this order.
inline constexpr std::tuple passFactories{
    // clang-format off
    &fold::createFoldConstantsPass,
    &precision::registration,
    &shape::createCheckTypesPass,
    &shape::createHideDisputedShapesPass,
    &interface::setInputRegistration,
    &interface::renameRegistration,
    &shape::createDeclareOutputsPass,
    &createInferShapesPass,
    &createRepairValueInfoPass,
    &createSimplifyShapesPass,
    &standard::createMoveTransposesPass,
    &standard::createTieWeightsPass,
    &llm::resize::registration,
    &batch::registration,
    &take::registration,
    &llm::experts::registration,
    &llm::splitHeadsRegistration,
    &llm::balanceChainsRegistration,
    &llm::createCanonicalizeGemmPass,
    &llm::createLinearToConvPass,
    &llm::createOptimizeLayoutPass,
    // clang-format on
};

} // namespace graft

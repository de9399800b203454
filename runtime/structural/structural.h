// The structural passes as plain functions. Each returns its number of changes, and would make none if it ran
// again. The top of each file gives the contract.
#pragma once

#include "graft/model.h"

namespace graft::passes {

size_t removeDeadCode(Model& model);
size_t removeIdentities(Model& model);
size_t removeDropouts(Model& model);
/// Tensors of up to `sizeLimit` elements are compared by their contents.
size_t mergeCommonSubexpressions(Model& model, int64_t sizeLimit);
/// The common subexpressions of the main graph that graft::Repeats finds.
size_t mergeRepeats(Model& model);
/// Of up to `sizeLimit` elements, if there is a limit.
size_t mergeDuplicateInitializers(Model& model, std::optional<int64_t> sizeLimit);

/// Of at least `minSize` elements.
size_t liftConstants(Model& model, int64_t minSize);
size_t liftSubgraphInitializers(Model& model);
size_t addInitializersToInputs(Model& model);
size_t removeInitializersFromInputs(Model& model);

size_t addDefaultAttributes(Model& model);
size_t clearMetadata(Model& model, bool ofModelToo);
size_t fixNames(Model& model);
size_t fixOutputs(Model& model);

size_t removeUnusedFunctions(Model& model);
size_t removeUnusedOpsets(Model& model);

} // namespace graft::passes

// What `--verify` holds a freed model against.
#pragma once

#include "graft/model.h"
#include "optimizer/batch/batch.h"

namespace graft::batch {

/// Makes a model of a fixed batch take any, by a Loop that runs it once for each row. Where the fixed batch
/// is larger than 1, the row fills all of it. `ranks` are those of the outputs.
Status runRowByRow(Model& model, const Batch& batch, const OutputAxes& axes, std::span<const int64_t> ranks);

} // namespace graft::batch

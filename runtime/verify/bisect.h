// Finds the step of a run of passes at which a model went wrong.
#pragma once

#include "graft/model.h"
#include "graft/pass_context.h"

namespace graft::verification {

/// Does some work again, on a fresh copy of its input and in the given context.
using Redo = FunctionRef<Result<std::unique_ptr<Model>>(PassContext&)>;

/// A note that names the pass, and if it is a rule set the rewrite, before which the model was right and
/// after which `isWrong` holds. Nothing if no pass is at fault.
std::optional<Diagnostic> findCulprit(Redo redo, const Settings& settings,
                                      FunctionRef<bool(const Model&)> isWrong);

} // namespace graft::verification

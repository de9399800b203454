// What `--verify` must know of a pass that changes what a model takes or gives.
#pragma once

#include "graft/model.h"

#include <functional>

namespace graft::verification {

/// Makes a model from before such a pass and one from after it comparable. Any function may be empty.
struct Alignment {
  /// Gives a model that the pass has not seen what it needs to take the pass's inputs and give its outputs.
  std::function<Status(Model&)> adaptOriginal;
  /// Cuts either model down to what both have in common.
  std::function<Status(Model&)> restrictBoth;
  /// Of a pass that only renames: undoes `adaptOriginal`. Models are compared under the original's names,
  /// which stored feeds use.
  std::function<Status(Model&)> restoreNames;
};

/// For the pass to call on the model that it changes. The alignment stays with the model and its clones.
void recordAlignment(Model& model, Alignment alignment);

/// Aligns `model` for all that was recorded on the way from `original` to `result`. It is a clone of one of
/// them, or of a model in between.
Status align(Model& model, const Model& original, const Model& result);

} // namespace graft::verification

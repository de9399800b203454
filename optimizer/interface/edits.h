// Changes to what a model takes and gives. docs/inputs-and-outputs.md describes them.
#pragma once

#include "graft/pass_registry.h"

namespace graft::interface {

/// As in "rate=16000", "ids=[[1,2],[3,4]]" or "mask=mask.npy".
struct InputValue {
  std::string assignment;
  /// If there is one, it is the value, and `assignment` ends in "=".
  Tensor array;
};

struct Edits {
  std::vector<InputValue> values;
  /// Each is "old=new", or several of those with commas between. All happen at once, so names may be swapped.
  std::vector<std::string> renames;
  bool savesShapes = false, usesValueInfo = false;
};

/// Sets the inputs before `pipeline`, and renames after it, so that its passes see the original names.
PassPtr withEdits(PassPtr pipeline, const Edits& edits);

PassPtr createSetInputPass(std::vector<InputValue> values);
PassRegistration setInputRegistration();

PassPtr createRenamePass(std::vector<std::string> renames);
PassRegistration renameRegistration();

} // namespace graft::interface

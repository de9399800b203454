#pragma once

#include "graft/io.h"

namespace graft::cli {

/// Saves with a progress bar, if it takes a while and standard error is a terminal. On Ctrl-C or a request to
/// terminate, the save is abandoned and cleaned up, and then the process ends by that signal.
Result<SavedModel> saveWithProgress(const Model& model, const std::string& path, SaveOptions options);

} // namespace graft::cli

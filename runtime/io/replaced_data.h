#pragma once

#include "runtime/io/origin.h"

namespace graft::io {

/// The data files that nothing will need once the model at `path` is replaced: those that it names, less
/// those of any other model in its folder, and less those of `origin`, which may be null, unless that is the
/// one replaced.
std::vector<std::string> dataOnlyNeededBy(const std::string& path, const Origin* origin);

} // namespace graft::io

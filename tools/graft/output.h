#pragma once

#include "graft/result.h"

namespace graft::cli {

/// Replaces the file only once its new text is whole. "-" is standard output.
Status writeText(const std::string& path, std::string_view text);

} // namespace graft::cli

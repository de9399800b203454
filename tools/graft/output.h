#pragma once

#include "graft/model.h"

namespace graft::cli {

/// Replaces the file only once its new text is whole. "-" is standard output.
Status writeText(const std::string& path, std::string_view text);

/// Returns the number of bytes. A binary model's weights pass through memory one at a time.
Result<uint64_t> writeToStandardOutput(const Model& model, bool isBinary);

} // namespace graft::cli

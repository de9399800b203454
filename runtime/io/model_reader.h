#pragma once

#include "graft/io.h"
#include "runtime/io/tensor_reader.h"

namespace graft::io {

/// Reads the source's ModelProto, then sorts and verifies it. Diagnostics begin with `options.name`.
Result<std::unique_ptr<Model>> readModel(Source& source, const LoadOptions& options);
/// graft::loadModel(), with Source::mergesRepeats.
Result<std::unique_ptr<Model>> loadModel(const std::string& path, const LoadOptions& options,
                                         bool mergesRepeats);

} // namespace graft::io

// A pass or a pipeline on a file or on bytes, in one call. For a ModelProto, see model_proto.h.
#pragma once

#include "graft/io.h"
#include "graft/pipeline.h"
#include "graft/shapes.h"

namespace graft {

struct RunOptions {
  /// Its `onDiagnostic` also hears the warnings of loading and saving.
  Settings settings;
  /// For the host's own operators.
  ShapeRegistry shapeFunctions;
};

/// A functional pass's result takes the place of `model`.
Result<Statistics> run(const Pass& pass, std::unique_ptr<Model>& model, const RunOptions& options = {});

/// `output` may be `input`. After a failure it is as it was.
Result<Statistics> runOnFile(const Pass& pass, const std::string& input, const std::string& output,
                             const RunOptions& options = {});

/// From a serialized ModelProto to another.
Result<std::string> runOnBytes(const Pass& pass, std::string_view bytes, const RunOptions& options = {});

} // namespace graft

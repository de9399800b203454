// The format that a model file's name stands for, as in ONNX's Python package.
#pragma once

#include "graft/result.h"

namespace graft::io {

/// Whether the name is that of ONNX's text syntax.
bool isTextPath(std::string_view path);

/// Fails for the names of JSON and of protobuf's text format, which Graft neither reads nor writes.
Status checkFormatOf(std::string_view path);

} // namespace graft::io

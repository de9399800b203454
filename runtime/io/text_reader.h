#pragma once

#include "graft/tensor.h"

namespace graft::io {

/// ONNX's text syntax, as editors on any system save it, to a serialized ModelProto. An error has its place
/// in the text, which is called `name`.
Result<Bytes> encodeText(std::string_view text, std::string_view name);

} // namespace graft::io

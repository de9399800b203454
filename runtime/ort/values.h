// Copies data to and from ONNX Runtime.
#pragma once

#include "graft/verify.h"
#include "runtime/ort/library.h"

namespace graft::ort {

Result<Owned<OrtValue>> toValue(const Datum& datum);
/// `value` has the type and the shape of `tensor`.
Status copyInto(OrtValue& value, const Tensor& tensor);

/// A map comes back as the sequence of its keys and its values, and a nested sequence flat.
Result<Datum> toDatum(OrtValue& value);

} // namespace graft::ort

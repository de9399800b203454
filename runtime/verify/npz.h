// NumPy's .npz: a zip archive of .npy arrays.
#pragma once

#include "graft/verify.h"

namespace graft::verification {

/// The arrays by their keys, in the archive's order. They must be little-endian numbers or text.
Result<std::vector<NamedDatum>> loadNpz(const std::string& path);
/// One such array, as numpy.save() writes it.
Result<Tensor> loadNpy(const std::string& path);

} // namespace graft::verification

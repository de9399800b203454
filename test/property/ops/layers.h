// The nodes of layers.txt, and of the files like it in this folder.
#pragma once

#include "graft/model.h"

#include <random>

namespace graft::test {

/// A model over constants for each row. It has no outputs.
std::vector<std::unique_ptr<Model>> layerModels(const std::string& file, std::mt19937_64& random);

} // namespace graft::test

// Finds the external data that a message names, without loading it.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace graft::io {

/// Of a ModelProto. Damage ends the search of the message that it lies in.
std::set<std::string> dataLocationsOfModel(std::string_view message);
/// Of a TrainingInfoProto.
std::set<std::string> dataLocationsOfTraining(std::string_view message);

} // namespace graft::io

#pragma once

#include <string>
#include <string_view>

namespace graft {

/// The path of `name` among Graft's libraries: beside the library that holds the runtime, or in ../lib of
/// such a program.
std::string pathAmongLibraries(std::string_view name);

} // namespace graft

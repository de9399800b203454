#pragma once

#include <string_view>

namespace graft {

/// The version of the runtime library that is loaded, such as "0.1.0".
std::string_view version();

} // namespace graft

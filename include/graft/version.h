#pragma once

#include <string_view>

/// The version of these headers.
#define GRAFT_VERSION "0.2.0"

namespace graft {

/// The version of the runtime library that is loaded.
std::string_view version();

} // namespace graft

#include "graft/version.h"

namespace graft {

std::string_view version() { return GRAFT_VERSION; }

} // namespace graft

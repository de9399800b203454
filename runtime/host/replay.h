// Tells a host how its mirror has changed.
#pragma once

#include "runtime/host/ledger.h"

namespace graft::host {

/// A failure leaves the host as it was.
Status replay(Model& model, const Original& original, Host& host);

} // namespace graft::host

// The language server.
#pragma once

#include "compiler/sema/load.h"

namespace graft::lsp {

/// Speaks the Language Server Protocol on standard input and output until the client says `exit`. It is a
/// failure if the client leaves without `shutdown`.
Status serve(const sema::LoadOptions& options);

} // namespace graft::lsp

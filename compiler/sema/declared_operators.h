#pragma once

#include "compiler/sema/compilation.h"

namespace graft::sema {

/// Checks an `op` item, makes its schema, and adds it to the program. Null if it has an error.
const DeclaredOperator* declareOperator(Compilation& compilation, const Definition& definition);

} // namespace graft::sema

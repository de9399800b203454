// `param` items: numbers and words that are chosen when the rules run.
#pragma once

#include "compiler/sema/body.h"

namespace graft::sema {

/// Adds it to the program. Null if it has an error.
const Param* declareParam(Compilation& compilation, const Definition& definition);

/// The module's own param of that name, or else an imported one. Null if there is none.
Definition* findParam(Compilation& compilation, Module& module, const syntax::Node& name);

const Expr* readParam(Body& body, Definition& definition, Span use);

} // namespace graft::sema

// The types and shapes in an operator's declaration, as in `(x: T[n, c, *_]) -> (y: T[n, c])`.
#pragma once

#include "compiler/sema/compilation.h"

namespace graft::sema {

/// Whether any input or output of the `op` item has a type.
bool declaresTypes(const syntax::Item& item);

/// Adds to the program the function for DeclaredOperator::shapes. Null if there is an error.
const Function* defineShapeFunction(Compilation& compilation, const Definition& definition,
                                    std::span<const Type> attributeTypes);

} // namespace graft::sema

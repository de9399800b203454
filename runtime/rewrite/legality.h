#pragma once

#include "runtime/rewrite/transaction.h"

namespace graft {
class Shapes;
}

namespace graft::rewrite {

/// Infers a draft, and holds its element types against its schema. Kind::None if it is sound. The copy of a
/// node is as legal as that for types that are not known, as in a function. A declared operator has its
/// element types in `declared`.
Refusal validateDraft(const Node& draft, Shapes& shapes, bool isCopy = false,
                      const OpSchema* declared = nullptr);

} // namespace graft::rewrite

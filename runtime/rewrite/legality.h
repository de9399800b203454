#pragma once

#include "runtime/rewrite/transaction.h"

namespace graft {
class Shapes;
}

namespace graft::rewrite {

/// Infers a draft, and holds its element types against its schema. Kind::None if it is sound.
Refusal validateDraft(const Node& draft, Shapes& shapes);

} // namespace graft::rewrite

#pragma once

#include "compiler/sema/body.h"

namespace graft::sema {

/// Checks an `example` clause against the names that the rule's patterns bind.
std::vector<Hint> checkExample(Body& body, const Scope& scope, const syntax::Node& clause);

} // namespace graft::sema

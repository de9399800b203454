#pragma once

#include "graft/pass.h"

namespace graft::shape {

/// Fails at the first node whose operands or results have types that its operator does not allow. A type that
/// is not known passes.
Status checkTypes(Model& model);

/// `check-types`.
PassPtr createCheckTypesPass();

} // namespace graft::shape

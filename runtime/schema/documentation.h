// The specification's text, for editors. A library of its own, so that the runtime does not carry it.
#pragma once

#include "graft/schema.h"
#include "runtime/schema/parameters.h"

namespace graft {

/// `schema` is one of allSchemas().
std::string_view documentationOf(const OpSchema& schema);
std::string_view documentationOf(const OpSchema& schema, ParameterIndex parameter);

} // namespace graft

// Declared types, held against facts.
#pragma once

#include "runtime/shape/fact_store.h"

namespace graft::shape {

/// Why the value's declared type cannot be right, or "".
std::string refutationOf(const Type& declared, const Facts& facts, FactStore& store);
Diagnostic refutationWarning(const Value& value, const std::string& reason);

/// Empty for a number and for Dim::unknown().
std::string declaredName(Dim dim);

/// How to declare a dim that is not resolved, given how it is declared now. That is blank if it is not.
using DeclareOpenDim = FunctionRef<DeclaredDim(Dim dim, const DeclaredDim& declared)>;

/// What `facts` say, and where they say nothing, what `declared` does. Nothing if that is no whole type.
std::optional<Type> declare(const Facts& facts, const Type* declared, DeclareOpenDim declareOpenDim);

/// Calls `visit` for each result of each node in `graph` itself.
void forEachResult(const Graph& graph, FunctionRef<void(Value&)> visit);

} // namespace graft::shape

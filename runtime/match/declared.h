// The bodies of declared operators, as shape functions and as a model's functions.
#pragma once

#include "graft/detail/match.h"

namespace graft::match {

using Tables = std::span<const std::shared_ptr<const RuleTable>>;

/// For an operator outside the default domain. The variants that defineCalls() makes count too.
bool namesOperator(const OperatorName& name, const OpSchema& schema);

/// Lets the model's shapes follow the calls that it already has.
void addShapeFunctions(Model& model, Tables tables);

/// Gives each chosen call a function that holds the operator's body. A body may depend on the call's types,
/// shapes and attributes, so a call whose body differs from the first becomes one of a variant, `Name__2`.
/// Returns the number of calls for which the model changed.
Result<size_t> defineCalls(Model& model, Tables tables, FunctionRef<bool(const Node&)> isChosen);

} // namespace graft::match

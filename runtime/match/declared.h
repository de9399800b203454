// The bodies of declared operators, as shape functions and as a model's functions.
#pragma once

#include "graft/detail/match.h"

namespace graft::match {

using Tables = std::span<const std::shared_ptr<const RuleTable>>;

/// For an operator outside the default domain. Of its overloads, only those that defineCalls() made count.
bool isCallOf(const Node& node, const OpSchema& schema);

/// Lets the model's shapes follow the calls that it already has.
void addShapeFunctions(Model& model, Tables tables);

/// Gives each chosen call a function that holds the operator's body. A body may depend on the call's
/// attributes, types and shapes, so calls whose bodies differ get overloads of their own. Returns the number
/// of calls for which the model changed.
Result<size_t> defineCalls(Model& model, Tables tables, FunctionRef<bool(const Node&)> isChosen);

} // namespace graft::match

// The values that a run gives to the rules' `param` items.
#pragma once

#include "graft/rule_set.h"

#include <map>

namespace graft::match {

/// As in Settings::params.
using ParamValues = std::map<std::string, std::string>;

/// Fails if a value does not have the type that one of the set's files declares for its name.
Status checkParamTypes(const RuleSet& set, const ParamValues& values);
/// Also fails if none of the sets has a param of that name.
Status checkParams(std::span<const RuleSetPtr> sets, const ParamValues& values);

/// The values stay with the model and its clones, since a declared operator's shapes and body may depend on
/// them after the run.
void setParams(Model& model, const ParamValues& values);
const ParamValues& paramsOf(const Model& model);

} // namespace graft::match

#pragma once

#include "graft/pass_registry.h"
#include "graft/rule_set.h"

namespace graft::standard {

/// `upgrade-opset`. `rules` is the `upgrade` set, which it runs first.
PassRegistration upgradeOpsetPass(RuleSetPtr rules);

} // namespace graft::standard

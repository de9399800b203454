// `for Op in any`. No signature stands between the rule and the node: its inputs go by position and its
// attributes by name, in the form of the model's opset.
#pragma once

#include "runtime/match/attempt.h"

namespace graft::match {

/// The inputs, where an omitted one is `none`. Those at the end are left off.
Datum operandsOf(Attempt& attempt, const Node& node);
/// What `**rest` binds.
Datum attributesOf(Attempt& attempt, const Node& node);
/// The first that is not proven to be at its default, or null.
const Attribute* firstStatedAttribute(const Node& node);

/// The outputs of a new node with the operator of `original`. There are as many as it has, unless
/// `outputCount` is a number.
Datum rebuild(Attempt& attempt, const Node& original, std::span<const Named> arguments, Datum outputCount);

} // namespace graft::match

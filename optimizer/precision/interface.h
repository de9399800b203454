// The types of a model's inputs and outputs.
#pragma once

#include "graft/model.h"

#include <map>

namespace graft::precision {

/// The element types of inputs and outputs, by name.
using Interface = std::map<std::string, ElementType, std::less<>>;

/// Of the tensors that a caller gives or gets.
Interface interfaceOf(const Model& model);

/// Gives inputs and outputs these types, with a Cast between each and the rest of the model. Returns how many
/// changed. A default that does not fit its input's new type is an error.
Result<size_t> setInterface(Model& model, const Interface& types);

} // namespace graft::precision

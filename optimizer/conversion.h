// What raising and lowering the opset share: putting a node in another form, and changing the imports.
#pragma once

#include "graft/model.h"

namespace graft::standard {

/// A node in its new form.
struct Conversion {
  Node* node;
  Op op;
  std::vector<Value*> inputs;
  std::vector<Attribute> attributes;
  size_t outputCount;
};

/// Changes the default domain's opset in the model and its functions, and then replaces each node by its new
/// form, under the same names. `conversions` are in the order of the nodes.
void convertTo(Model& model, int64_t opset, std::vector<Conversion> conversions);

} // namespace graft::standard

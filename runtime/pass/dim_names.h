// Settings::trustDimNames, kept with the model, where shape inference and verification read it.
#pragma once

namespace graft {

class Model;

/// Whether an input's dim that is named like a formula, such as `past + 1`, has that formula's size.
bool trustsDimNames(const Model& model);
/// If that is a change, what was inferred from the inputs is inferred anew.
void setTrustsDimNames(Model& model, bool trusts);

} // namespace graft

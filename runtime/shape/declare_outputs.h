#pragma once

#include "graft/pass.h"
#include "graft/shapes.h"

namespace graft::shape {

/// Finds where inference says more of the main graph's outputs than their declarations do. A declared number
/// stays. Unless the size is a number, so does an input's name, and a formula over those that is not plainly
/// wrong.
class OutputRefiner {
public:
  explicit OutputRefiner(Model& model);

  /// Nothing if the declared type says as much.
  std::optional<Type> refinedType(const Value& output) const;

private:
  bool saysMore(Dim inferred, const DeclaredDim& declared) const;

  Shapes& shapes_;
};

/// `declare-outputs`: gives each output its refined type.
PassPtr createDeclareOutputsPass();

} // namespace graft::shape

// How operators and the format have changed from one opset to the next, beyond what the schemas show.
#pragma once

#include "graft/schema.h"

namespace graft {

/// The operator that took the place of a deprecated one, with the same parameters; otherwise `op`.
Op successorOf(Op op);

/// From `opset` on, a string attribute must be `now` for the node to mean what it meant with `before`. An
/// empty `before` stands for an attribute that did not exist.
struct Respelling {
  Op op;
  int opset;
  std::string_view attribute, before, now;
};

std::span<const Respelling> respellings();

/// The oldest IR version that may import `opset` of the default domain.
int64_t leastIrVersionFor(int64_t opset);

} // namespace graft

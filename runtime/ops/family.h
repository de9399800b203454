// What the file of a family of operators works with.
#pragma once

#include "runtime/fold/evaluation.h"
#include "runtime/ops/axis_mapper.h"
#include "runtime/ops/record.h"
#include "runtime/shape/contents.h"
#include "runtime/support/text.h"

namespace graft::ops {

using namespace fold;
using namespace shape;
using enum Trait;

/// The first result has the shape of the first input.
inline void inferSameShape(Inference& call) { call.set(0, call.shape(0)); }

/// The result is the first input.
inline bool foldIdentity(Evaluation& call) { return call.giveReshaped(call.dims()); }

} // namespace graft::ops

// What the records of ONNX Runtime's own operators work with. They follow its kernels, which are the only
// definition that these operators have. With no schema, a shape function sets the element types too, and
// gives the default of each attribute that it reads.
#pragma once

#include "runtime/ops/family.h"

namespace graft::ops {

/// The record of an operator of com.microsoft. See Signature for `inputCount` and `attributes`.
constexpr Record contrib(std::string_view name, size_t inputCount, std::string_view attributes, Traits traits,
                         void (*infer)(Inference&), void (*mapAxes)(AxisMapper&) = nullptr) {
  return {Op::Unknown, traits, infer, nullptr, mapAxes, {"com.microsoft", name, inputCount, attributes}};
}

/// The same for one that ONNX Runtime keeps in the default domain.
constexpr Record inDefaultDomain(Record record) {
  record.signature.domain = "";
  return record;
}

/// Gives a result the element type of the input `typeSource`, and a shape.
inline void setResult(Inference& call, size_t position, size_t typeSource, std::optional<Dims> shape) {
  call.setType(position, call.input(typeSource).elementType);
  call.set(position, shape);
}

/// The first result has the shape of the first input, and the element type of the input `typeSource`.
template <size_t typeSource = 0>
void inferLikeInput(Inference& call) {
  setResult(call, 0, typeSource, call.shape(0));
}

/// The results have the shapes that `op` would give them, and the element type of the input `typeSource`.
template <Op op, size_t typeSource = 0>
void inferAs(Inference& call) {
  for (size_t position = 0; position < call.outputCount(); ++position)
    call.setType(position, call.input(typeSource).elementType);
  recordOf(op).infer(call);
}

} // namespace graft::ops

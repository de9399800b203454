#pragma once

#include "graft/ir.h"

namespace graft {

/// Whether an Identity in the graph of `value` may copy it. The operator long took only tensors.
inline bool identityAccepts(const Value& value) {
  constexpr int64_t sequenceOpset = 14, optionalOpset = 16;
  const int64_t opset = value.graph().opset();
  const Type::Kind kind = value.type() ? value.type()->kind : Type::Kind::Unspecified;
  switch (kind) {
  case Type::Kind::Tensor: return true;
  case Type::Kind::Sequence:
    return opset >= sequenceOpset && (!value.type()->contained || value.type()->contained->isTensor());
  case Type::Kind::Optional: return opset >= optionalOpset;
  case Type::Kind::Unspecified: break;
  default: return false;
  }
  const OpSchema* schema = value.producer() ? value.producer()->schema() : nullptr;
  const OperandSchema* result = schema ? schema->outputAt(value.outputIndex()) : nullptr;
  return !result || result->tensorTypes != 0 || opset >= optionalOpset;
}

} // namespace graft

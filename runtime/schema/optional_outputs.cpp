#include "runtime/schema/optional_outputs.h"

namespace graft {

bool isDroppableOutput(Op op, size_t position) {
  switch (op) {
  case Op::GRU:
  case Op::LSTM:
  case Op::RNN: return true;
  case Op::Dropout:
  case Op::LayerNormalization:
  case Op::MaxPool:
  case Op::SoftmaxCrossEntropyLoss:
  case Op::Unique: return position > 0;
  // The present key and value must come with the past ones.
  case Op::Attention: return position == 3;
  default: return false;
  }
}

} // namespace graft

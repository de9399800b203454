#pragma once

#include "graft/tensor.h"

namespace graft {

/// Deferred data that may be computed a few rows at a time, so that writing it takes little memory. A row is
/// one position of the first axis.
class RowwiseBytes : public DeferredBytes {
public:
  /// Null unless the tensor's data can be computed so.
  static const RowwiseBytes* of(const Tensor& tensor) {
    const auto* data = dynamic_cast<const RowwiseBytes*>(tensor.deferred());
    return data && data->hasRowsOf(tensor.dims()) ? data : nullptr;
  }

  virtual Result<Bytes> computeRows(int64_t first, int64_t count) const = 0;
  /// The operand, if the data is its elements in another order. Otherwise null.
  virtual const Tensor* permutedOperand() const = 0;

private:
  /// A reshaped tensor shares the computation, but not its rows.
  virtual bool hasRowsOf(Tensor::Dims dims) const = 0;
};

} // namespace graft

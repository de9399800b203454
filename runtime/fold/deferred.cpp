#include "runtime/fold/deferred.h"

#include "runtime/ir/rowwise_bytes.h"
#include "runtime/schema/traits.h"

#include <mutex>

namespace graft::fold {
namespace {

constexpr unsigned maxDepth = 16;
/// A read may move this many times the bytes of the result and its operands.
constexpr uint64_t maxWorkFactor = 32;
/// With fewer dependents than this, computing a result for each is better than holding it in memory.
constexpr size_t manyDependents = 4;

/// What reading a tensor takes.
struct Cost {
  unsigned depth = 0;
  /// Bytes computed. An operand that is reached twice counts twice.
  uint64_t work = 0;
};

/// Whether an operand of a broadcast has rows of its own, rather than one for all.
bool spansRows(const Tensor& operand, size_t rank) {
  return operand.rank() == rank && operand.dims()[0] != 1;
}

Result<Tensor> rowsOf(const Tensor& tensor, int64_t first, int64_t count) {
  const uint64_t rowBytes = tensor.byteSize() / tensor.dims()[0];
  const RowwiseBytes* deferred = RowwiseBytes::of(tensor);
  GRAFT_ASSIGN(Bytes bytes, deferred ? deferred->computeRows(first, count)
                                     : tensor.read(first * rowBytes, count * rowBytes));
  Ints dims = toInts(tensor.dims());
  dims[0] = count;
  return Tensor(tensor.elementType(), dims, std::move(bytes));
}

class DeferredCall final : public RowwiseBytes {
public:
  DeferredCall(const Application& application, uint64_t resultBytes)
      : schema_(application.schema),
        inputs_(application.inputs.begin(), application.inputs.end()),
        attributes_(application.attributes.begin(), application.attributes.end()),
        cost_(costOf(inputs_, resultBytes)) {
    for (const Tensor& input : inputs_)
      if (const DeferredCall* operand = behind(input)) operand->addDependent();
  }
  DeferredCall(const DeferredCall&) = delete;

  ~DeferredCall() override {
    for (const Tensor& input : inputs_)
      if (const DeferredCall* operand = behind(input)) operand->removeDependent();
  }

  static Cost costOf(std::span<const Tensor> operands, uint64_t resultBytes) {
    Cost total{1, resultBytes};
    for (const Tensor& tensor : operands) {
      if (const DeferredCall* operand = behind(tensor)) {
        total.depth = std::max(total.depth, operand->cost_.depth + 1);
        total.work += operand->cost_.work;
      }
    }
    return total;
  }

  // A weight that is cut into many pieces is computed once, and held until each piece has been read.
  Result<Bytes> compute() const override {
    const std::scoped_lock lock(mutex_);
    if (readsLeft_ != 0) return --readsLeft_ == 0 ? std::exchange(held_, {}) : held_;
    GRAFT_ASSIGN(Bytes bytes, runKernel(inputs_));
    if (dependents_ >= manyDependents) {
      held_ = bytes;
      readsLeft_ = dependents_ - 1;
    }
    return bytes;
  }

  Result<Bytes> computeRows(int64_t first, int64_t count) const override {
    const size_t rank = std::ranges::max(inputs_, {}, &Tensor::rank).rank();
    std::vector<Tensor> operands = inputs_;
    for (Tensor& operand : operands) {
      if (!spansRows(operand, rank)) continue;
      GRAFT_ASSIGN(operand, rowsOf(operand, first, count));
    }
    return runKernel(operands);
  }

  const Tensor* permutedOperand() const override {
    return hasTrait(schema_->op, Trait::Permutation) ? inputs_.data() : nullptr;
  }

private:
  /// The result is as large as an operand, and no other is costly to read again for each piece.
  bool hasRowsOf(Tensor::Dims dims) const override {
    const auto isWhole = [&](const Tensor& operand) {
      return std::ranges::equal(operand.dims(), dims) && bitWidth(operand.elementType()) >= 8 &&
             (!operand.isDeferred() || RowwiseBytes::of(operand));
    };
    const auto fits = [&](const Tensor& operand) {
      return operand &&
             (isWhole(operand) || (operand.rank() <= dims.size() && !spansRows(operand, dims.size()) &&
                                   operand.byteSize() < leastDeferredBytes));
    };
    const bool isElementwise = hasTrait(schema_->op, Trait::Broadcasting) || schema_->op == Op::Cast;
    return isElementwise && !dims.empty() && dims[0] > 1 && std::ranges::all_of(inputs_, fits) &&
           std::ranges::any_of(inputs_, isWhole);
  }

  static const DeferredCall* behind(const Tensor& tensor) {
    return tensor ? dynamic_cast<const DeferredCall*>(tensor.deferred()) : nullptr;
  }

  Result<Bytes> runKernel(std::span<const Tensor> operands) const {
    Evaluation call({schema_, operands, attributes_}, noByteLimit, Evaluation::Mode::ComputeNow);
    if (auto results = call.run()) return results->front().read();
    GRAFT_TRY(call.readStatus());
    return failure(std::string(schema_->name), "an operand changed after the operator was folded");
  }

  void addDependent() const {
    const std::scoped_lock lock(mutex_);
    ++dependents_;
  }

  void removeDependent() const {
    const std::scoped_lock lock(mutex_);
    if (--dependents_ >= manyDependents) return;
    held_ = {};
    readsLeft_ = 0;
  }

  const OpSchema* schema_;
  std::vector<Tensor> inputs_;
  std::vector<Attribute> attributes_;
  Cost cost_;

  mutable std::mutex mutex_;
  mutable size_t dependents_ = 0;
  mutable size_t readsLeft_ = 0;
  mutable Bytes held_;
};

} // namespace

bool isWorthDeferring(std::span<const Tensor> operands, uint64_t resultBytes) {
  if (resultBytes < leastDeferredBytes) return false;
  uint64_t ownBytes = resultBytes;
  for (const Tensor& operand : operands)
    ownBytes += operand ? operand.byteSize() : 0;
  const Cost cost = DeferredCall::costOf(operands, resultBytes);
  return cost.depth <= maxDepth && cost.work / maxWorkFactor <= ownBytes;
}

std::shared_ptr<const DeferredBytes> defer(const Application& application, uint64_t resultBytes) {
  return std::make_shared<DeferredCall>(application, resultBytes);
}

} // namespace graft::fold

#include "runtime/fold/deferred.h"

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

class DeferredCall final : public DeferredBytes {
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
    GRAFT_ASSIGN(Bytes bytes, runKernel());
    if (dependents_ >= manyDependents) {
      held_ = bytes;
      readsLeft_ = dependents_ - 1;
    }
    return bytes;
  }

private:
  static const DeferredCall* behind(const Tensor& tensor) {
    return tensor ? dynamic_cast<const DeferredCall*>(tensor.deferred()) : nullptr;
  }

  Result<Bytes> runKernel() const {
    Call call({schema_, inputs_, attributes_}, noByteLimit, Call::Mode::ComputeNow);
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

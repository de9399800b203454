#include "runtime/structural/tensor_numbers.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>

namespace graft::passes {
namespace {

constexpr uint64_t sampleSize = 256;
constexpr uint64_t chunkSize = uint64_t{1} << 20;
constexpr uint64_t largestWorthComputing = 4096;

/// Data that cannot be read hashes to 0; it will equal nothing else.
uint64_t hashOfRange(const Tensor& tensor, uint64_t offset, uint64_t length) {
  const Result<Bytes> bytes = tensor.read(offset, std::min(length, tensor.byteSize() - offset));
  return bytes ? llvm::xxh3_64bits(
                     llvm::ArrayRef(reinterpret_cast<const uint8_t*>(bytes->data()), bytes->size()))
               : 0;
}

} // namespace

uint64_t TensorNumbers::keyOf(const Tensor& tensor, unsigned level, uint64_t coarserKey) {
  uint64_t key = level == Outline ? tensor.hash() : uint64_t{llvm::hash_combine(coarserKey, level)};
  if (level != Outline && tensor.elementType() == ElementType::String) {
    for (const std::string& element : tensor.strings())
      key = llvm::hash_combine(key, element);
  } else if (level == Sample) {
    key = llvm::hash_combine(
        key, hashOfRange(tensor, tensor.byteSize() / (2 * sampleSize) * sampleSize, sampleSize));
  } else if (level == Contents) {
    for (uint64_t offset = 0; offset < tensor.byteSize(); offset += chunkSize)
      key = llvm::hash_combine(key, hashOfRange(tensor, offset, chunkSize));
  }
  // DenseMap keeps the highest keys for itself.
  return key >> 1;
}

uint32_t TensorNumbers::add(const Tensor& tensor) {
  tensors_.push_back(tensor);
  return tensors_.size() - 1;
}

uint32_t TensorNumbers::numberOf(const Tensor& tensor) {
  return memo_.answerFor(tensor, [&] { return search(tensor); });
}

uint32_t TensorNumbers::search(const Tensor& tensor) {
  if (tensor.isDeferred() && tensor.byteSize() > largestWorthComputing) return add(tensor);
  uint64_t key = 0;
  for (unsigned level = Outline;; ++level) {
    key = keyOf(tensor, level, key);
    const auto [slot, isNew] = numbers_.try_emplace(key, tensors_.size());
    if (isNew) return add(tensor);
    const uint32_t other = slot->second;
    if (other != ambiguous && tensors_[other] == tensor) return other;
    if (level == Contents) return add(tensor);
    if (other == ambiguous) continue;
    slot->second = ambiguous;
    numbers_.try_emplace(keyOf(tensors_[other], level + 1, key), other);
  }
}

} // namespace graft::passes

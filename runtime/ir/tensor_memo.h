#pragma once

#include "graft/tensor.h"

#include <llvm/ADT/DenseMap.h>

namespace graft {

/// The same for the copies of one Tensor, and for no other while one of them lives.
inline const void* identityOf(const Tensor& tensor) { return tensor.dims().data(); }

/// What has been worked out about small tensors. Copies of one Tensor share an entry, and an export's
/// thousands of constants are mostly copies of a few.
template <class Answer>
class TensorMemo {
public:
  template <class Find>
  Answer answerFor(const Tensor& tensor, const Find& find) {
    // The entry keeps the tensor alive, and so its identity taken.
    const void* identity = identityOf(tensor);
    if (const auto entry = entries_.find(identity); entry != entries_.end()) return entry->second.second;
    const Answer answer = find();
    if (entries_.size() < mostEntries && tensor.elementCount() <= mostElements)
      entries_.try_emplace(identity, tensor, answer);
    return answer;
  }

private:
  static constexpr size_t mostEntries = 1024;
  static constexpr int64_t mostElements = 16;

  llvm::DenseMap<const void*, std::pair<Tensor, Answer>> entries_;
};

} // namespace graft

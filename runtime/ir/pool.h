#pragma once

#include <llvm/Support/MemAlloc.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <sys/mman.h>
#include <utility>
#include <vector>

namespace graft {

/// Memory that is handed out in order and freed all at once. A large model's lies in huge pages, since
/// faulting in small ones takes longer than filling them.
class Pool {
public:
  static constexpr size_t cacheLine = 64;
  /// Those before the first huge one. A program whose heap begins in huge pages raises it, since aligning a
  /// slab there only leaves a gap that is cleared in vain.
  static inline size_t smallSlabs = 7;

  Pool() = default;
  Pool(const Pool&) = delete;
  ~Pool() {
    for (const std::span<std::byte> slab : slabs_)
      llvm::deallocate_buffer(slab.data(), slab.size(), alignmentFor(slab.size()));
  }

  template <class T>
  T* allocate(size_t count = 1) {
    static_assert(alignof(T) <= cacheLine);
    const size_t bytes = count * sizeof(T), padding = -reinterpret_cast<uintptr_t>(rest_.data()) % alignof(T);
    if (padding + bytes > rest_.size())
      grow(bytes);
    else
      rest_ = rest_.subspan(padding);
    return reinterpret_cast<T*>(std::exchange(rest_, rest_.subspan(bytes)).data());
  }

private:
  static constexpr size_t firstSlab = 4096, hugePage = size_t{2} << 20;
  /// It leaves room for the allocator's header of the next, which would otherwise take a huge page of its
  /// own.
  static constexpr size_t hugeSlab = hugePage - 256;

  static size_t alignmentFor(size_t bytes) { return bytes == hugeSlab ? hugePage : cacheLine; }

  void grow(size_t least) {
    const size_t small = slabs_.empty() ? firstSlab : std::min(2 * slabs_.back().size(), hugePage / 8);
    const size_t bytes = std::max(least, slabs_.size() < smallSlabs ? small : hugeSlab);
    rest_ = slabs_.emplace_back(static_cast<std::byte*>(llvm::allocate_buffer(bytes, alignmentFor(bytes))),
                                bytes);
    if (bytes == hugeSlab) madvise(rest_.data(), hugePage, MADV_HUGEPAGE);
  }

  std::vector<std::span<std::byte>> slabs_;
  std::span<std::byte> rest_;
};

} // namespace graft

#pragma once

#include <llvm/Support/MemAlloc.h>

#include <algorithm>
#include <memory>
#include <span>
#include <sys/mman.h>
#include <vector>

namespace graft {

/// Holds objects that never move and all die together. A large model's lie in huge pages, since faulting in
/// small ones takes longer than filling them.
template <class T>
class Pool {
public:
  Pool() = default;
  Pool(const Pool&) = delete;
  ~Pool() {
    for (const Slab& slab : slabs_) {
      std::destroy_n(slab.objects, slab.count);
      llvm::deallocate_buffer(slab.objects, slab.bytes, alignmentFor(slab.bytes));
    }
  }

  template <class... Arguments>
  T& create(Arguments&&... arguments) {
    if (slabs_.empty() || (slabs_.back().count + 1) * sizeof(T) > slabs_.back().bytes) grow();
    Slab& slab = slabs_.back();
    T& object = *new (slab.objects + slab.count) T(std::forward<Arguments>(arguments)...);
    ++slab.count;
    return object;
  }

private:
  static constexpr size_t firstSlab = 4096, hugePage = size_t{2} << 20;

  struct Slab {
    T* objects;
    size_t bytes, count = 0;
  };

  static size_t alignmentFor(size_t bytes) { return bytes == hugePage ? hugePage : alignof(T); }

  void grow() {
    const size_t doubled = slabs_.empty() ? firstSlab : 2 * slabs_.back().bytes;
    const size_t bytes = doubled > hugePage / 8 ? hugePage : doubled;
    slabs_.push_back({static_cast<T*>(llvm::allocate_buffer(bytes, alignmentFor(bytes))), bytes});
    if (bytes == hugePage) madvise(slabs_.back().objects, bytes, MADV_HUGEPAGE);
  }

  std::vector<Slab> slabs_;
};

} // namespace graft

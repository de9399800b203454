#include "tools/graft/heap.h"

#include <cstdint>
#include <cstdlib>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace graft::cli {

void tuneHeap() {
#if defined(__GLIBC__) && defined(MADV_HUGEPAGE) && !defined(__SANITIZE_ADDRESS__)
  // Address space only: a page becomes resident when it is touched.
  constexpr int reserve = 1 << 30, largestInHeap = 32 << 20, hugePage = 2 << 20;
  auto* const start = static_cast<char*>(sbrk(0));
  // Other threads reuse the same pages.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, largestInHeap);
  mallopt(M_TRIM_THRESHOLD, 2 * (reserve - 1));
  mallopt(M_TOP_PAD, reserve);
  void* volatile block = std::malloc(hugePage);
  std::free(block);
  mallopt(M_TOP_PAD, hugePage);

  // A small model stays below the first huge page, and does not pay for clearing one.
  char* const first = start + hugePage + -reinterpret_cast<uintptr_t>(start) % hugePage;
  if (auto* const end = static_cast<char*>(sbrk(0)); first < end) madvise(first, end - first, MADV_HUGEPAGE);
#endif
}

} // namespace graft::cli

#include "tools/graft/heap.h"

#include "runtime/ir/pool.h"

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
  // Other threads reuse the same pages.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, largestInHeap);
  mallopt(M_TRIM_THRESHOLD, 2 * (reserve - 1));
  mallopt(M_TOP_PAD, reserve);
  void* volatile block = std::malloc(hugePage);
  const size_t skip = 2 * size_t{hugePage} - reinterpret_cast<uintptr_t>(block) % hugePage;
  char* const first = static_cast<char*>(block) + skip;
  std::free(block);
  mallopt(M_TOP_PAD, hugePage);

  // Clearing a huge page costs less than the faults of even a small model. So the heap goes on at the first
  // one that is still untouched.
  auto* const end = static_cast<char*>(sbrk(0));
  if (first >= end) return;
  madvise(first, end - first, MADV_HUGEPAGE);
  [[maybe_unused]] static void* volatile skipped = std::malloc(skip);
  Pool::smallSlabs = 256;
#endif
}

} // namespace graft::cli

#include "runtime/fold/parallel.h"

#include <llvm/Support/Threading.h>

#include <algorithm>
#include <future>
#include <vector>

namespace graft::fold {

/// Less work than this takes about as long as starting a thread.
constexpr double elementsPerThread = 1 << 18;

void parallelFor(int64_t count, int64_t cost, FunctionRef<void(int64_t, int64_t)> work) {
  const double wanted = static_cast<double>(count) * static_cast<double>(cost) / elementsPerThread;
  if (count < 2 || wanted < 2) return work(0, count);

  const double cores = llvm::hardware_concurrency().compute_thread_count();
  const auto parts = std::min(count, static_cast<int64_t>(std::min(wanted, cores)));
  std::vector<std::future<void>> others;
  int64_t begin = 0;
  for (int64_t left = parts; left > 1; --left) {
    const int64_t end = begin + (count - begin) / left;
    // Where no thread can be started, get() does the work.
    others.push_back(std::async(std::launch::async | std::launch::deferred, work, begin, end));
    begin = end;
  }
  work(begin, count);
  for (std::future<void>& other : others)
    other.get();
}

} // namespace graft::fold

#include "runtime/fold/parallel.h"

#include <llvm/Support/Threading.h>

#include <algorithm>
#include <system_error>
#include <thread>
#include <vector>

namespace graft::fold {

/// Less work than this takes about as long as starting a thread.
constexpr double elementsPerThread = 1 << 18;

void parallelFor(int64_t count, int64_t cost, FunctionRef<void(int64_t, int64_t)> work) {
  const double wanted = static_cast<double>(count) * static_cast<double>(cost) / elementsPerThread;
  if (count < 2 || wanted < 2) return work(0, count);

  const double cores = llvm::hardware_concurrency().compute_thread_count();
  const auto parts = std::min(count, static_cast<int64_t>(std::min(wanted, cores)));
  std::vector<std::thread> threads;
  int64_t begin = 0;
  for (int64_t left = parts; left > 1; --left) {
    const int64_t end = begin + (count - begin) / left;
    try {
      threads.emplace_back(work, begin, end);
    } catch (const std::system_error&) {
      break; // This thread does the rest.
    }
    begin = end;
  }
  work(begin, count);
  for (std::thread& thread : threads)
    thread.join();
}

} // namespace graft::fold

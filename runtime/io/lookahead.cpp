#include "runtime/io/lookahead.h"

#include <pthread.h>
#include <sched.h>
#include <system_error>

namespace graft::io {
namespace {

/// No further tensor is scheduled once the results ahead take this much.
constexpr uint64_t windowBytes = 32 << 20;

bool isWorthATask(const Tensor& tensor) {
  return tensor.isDeferred() && tensor.byteSize() >= 1 << 20 && tensor.byteSize() <= windowBytes / 2;
}

/// Threads that wake each other tend to be put on one core.
void keepOffThisCore(std::jthread& thread) {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  CPU_CLR(sched_getcpu(), &cores);
  pthread_setaffinity_np(thread.native_handle(), sizeof cores, &cores);
}

} // namespace

Result<Lookahead::Placed> Lookahead::next() {
  const auto& [offset, tensor] = tensors_[position_++];
  for (; scheduled_ < tensors_.size() && resultBytes_ < windowBytes; ++scheduled_)
    if (isWorthATask(tensors_[scheduled_].tensor)) schedule(tensors_[scheduled_].tensor);
  if (!isWorthATask(tensor)) return Placed{offset, tensor};

  while (results_.front().wait_for(std::chrono::seconds(0)) != std::future_status::ready && runTask()) {
  }
  Result<Bytes> bytes = results_.front().get();
  results_.pop_front();
  resultBytes_ -= tensor.byteSize();
  GRAFT_TRY(bytes);
  return Placed{offset, Tensor(tensor.elementType(), tensor.dims(), *std::move(bytes))};
}

void Lookahead::schedule(const Tensor& tensor) {
  {
    const std::scoped_lock lock(mutex_);
    results_.push_back(tasks_.emplace_back([&tensor] { return tensor.read(); }).get_future());
  }
  resultBytes_ += tensor.byteSize();
  hasTasks_.notify_one();
  if (helper_.joinable()) return;
  try {
    helper_ = std::jthread([this](const std::stop_token& stop) { help(stop); });
    keepOffThisCore(helper_);
  } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): next() then runs every task.
  }
}

void Lookahead::help(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    if (runTask()) continue;
    std::unique_lock lock(mutex_);
    hasTasks_.wait(lock, stop, [this] { return !tasks_.empty(); });
  }
}

bool Lookahead::runTask() {
  std::unique_lock lock(mutex_);
  if (tasks_.empty()) return false;
  Task task = std::move(tasks_.front());
  tasks_.pop_front();
  lock.unlock();
  task();
  return true;
}

} // namespace graft::io

#pragma once

#include "runtime/io/wire.h"

#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

namespace graft::io {

/// The tensors of a file in order, each with its place. A second thread computes the deferred ones ahead
/// while the caller writes, and a caller that would have to wait computes one too.
class Lookahead {
public:
  using Placed = FieldWriter::Gap;

  explicit Lookahead(std::span<const Placed> tensors) : tensors_(tensors) {}

  bool isDone() const { return position_ == tensors_.size(); }
  Result<Placed> next();

private:
  using Task = std::packaged_task<Result<Bytes>()>;

  void schedule(const Tensor& tensor);
  void help(const std::stop_token& stop);
  /// False if there is none.
  bool runTask();

  std::span<const Placed> tensors_;
  size_t position_ = 0, scheduled_ = 0;
  std::deque<std::future<Result<Bytes>>> results_;
  uint64_t resultBytes_ = 0;

  std::mutex mutex_;
  std::condition_variable_any hasTasks_;
  /// Those that no thread has taken. Guarded by `mutex_`.
  std::deque<Task> tasks_;
  /// Last, so that it ends first.
  std::jthread helper_;
};

} // namespace graft::io

// Runs jobs side by side, each in a process of its own, since odd models and inputs can crash ONNX Runtime.
#pragma once

#include "runtime/ort/session.h"

namespace graft::ort {

/// A job's side of the sandbox. A job must do the same every time: after a crash in a trial it starts over,
/// and passes that trial by.
class Sandbox {
public:
  /// Lives in memory that is shared with the parent.
  struct Record {
    uint64_t trials = 0;
    bool isInTrial = false, isDone = false;
  };
  struct Crash {
    uint64_t trial;
    /// "Segmentation fault".
    std::string cause;
  };

  Sandbox(Record& record, std::span<const Crash> crashes) : record_(record), crashes_(crashes) {}

  /// Fails, without running it, if the trial has crashed before, or if too many have. To use more than
  /// `cpuSeconds`, unless that is 0, counts as a crash.
  Status attempt(FunctionRef<void()> trial, unsigned cpuSeconds = 0);

  /// An integer division by zero, which would kill the process, makes the run fail.
  static Run run(const Session& session, const Feed& feed);

private:
  Record& record_;
  std::span<const Crash> crashes_;
};

using Job = FunctionRef<std::string(size_t index, Sandbox& sandbox)>;

/// What each of `count` jobs returned, or why it did not, goes to `onResult` in the order of the jobs.
void runJobs(size_t count, unsigned parallelism, Job job,
             FunctionRef<void(size_t index, const Result<std::string>&)> onResult);

} // namespace graft::ort

// Runs jobs side by side, each in a process of its own, since odd instances can crash ONNX Runtime.
#pragma once

#include "runtime/ort/session.h"

namespace graft::check {

/// A job's side of the sandbox. A job must do the same every time: after a crash in a trial it starts over,
/// and passes that trial by.
class Sandbox {
public:
  /// Lives in memory that is shared with the parent.
  struct Record {
    uint64_t trials = 0;
    bool isInTrial = false;
  };

  Sandbox(Record& record, std::span<const uint64_t> crashedTrials)
      : record_(record), crashedTrials_(crashedTrials) {}

  /// False, without running it, if the trial has crashed before, or if too many have.
  bool attempt(FunctionRef<void()> trial);

  /// An integer division by zero, which would kill the process, makes the run fail.
  static ort::Run run(const ort::Session& session, const Feed& feed);

private:
  Record& record_;
  std::span<const uint64_t> crashedTrials_;
};

using Job = FunctionRef<std::string(size_t index, Sandbox& sandbox)>;

/// What each of `count` jobs returned, or why it did not, goes to `onResult` in the order of the jobs.
void runJobs(size_t count, unsigned parallelism, Job job,
             FunctionRef<void(size_t index, const Result<std::string>&)> onResult);

} // namespace graft::check

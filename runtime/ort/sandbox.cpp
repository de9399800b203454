#include "runtime/ort/sandbox.h"

#include "runtime/support/interrupt.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/raw_ostream.h>

#include <csetjmp>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <list>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

namespace graft::ort {
namespace {

constexpr size_t maxCrashes = 8;

/// Set only in a job's own process, which can afford what the jump leaks.
sigjmp_buf* divisionTrap = nullptr;

void setCpuTimer(time_t seconds) {
  const itimerval timer{.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

/// An exception must end the process, and not unwind into the copy of the parent's stack.
[[noreturn]] void work(Job job, size_t index, Sandbox::Record& record,
                       std::span<const Sandbox::Crash> crashes, int output) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const InterruptScope uninterrupted(nullptr);
  // The handlers of a host, such as Python, are meant for its own process.
  for (const int signal : {SIGABRT, SIGBUS, SIGILL, SIGINT, SIGSEGV, SIGTERM})
    std::signal(signal, SIG_DFL);
  const rlimit noCoreFiles{};
  setrlimit(RLIMIT_CORE, &noCoreFiles);
  std::signal(SIGFPE, [](int signal) {
    if (divisionTrap) siglongjmp(*divisionTrap, 1);
    std::signal(signal, SIG_DFL);
  });
  // What ONNX Runtime says as it dies is not for the user.
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  Sandbox sandbox(record, crashes);
  llvm::raw_fd_ostream(output, /*shouldClose=*/false) << job(index, sandbox);
  record.isDone = true;
  _exit(0);
}

/// One job, through all its attempts.
class Worker {
public:
  Worker(Job job, size_t index) : index(index), job_(job) {
    void* shared =
        mmap(nullptr, sizeof(Sandbox::Record), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
      failToStart();
    else
      record_ = static_cast<Sandbox::Record*>(shared);
    if (record_) start();
  }
  Worker(const Worker&) = delete;
  ~Worker() {
    if (!result && process_ > 0) {
      kill(process_, SIGKILL);
      llvm::sys::RetryAfterSignal(-1, waitpid, process_, nullptr, 0);
      close(pipe);
    }
    if (record_) munmap(record_, sizeof(Sandbox::Record));
  }

  /// To be called when `pipe` can be read.
  void receive() {
    char buffer[4096];
    const ssize_t size = llvm::sys::RetryAfterSignal(-1, read, pipe, &buffer[0], sizeof buffer);
    if (size > 0)
      received_.append(buffer, size);
    else
      finish();
  }

  const size_t index;
  int pipe = -1;
  std::optional<Result<std::string>> result;

private:
  void failToStart() { result = failure("", concat("cannot start a process: ", llvm::sys::StrError())); }

  void start() {
    *record_ = {};
    received_.clear();
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return failToStart();
    process_ = fork();
    if (process_ == 0) work(job_, index, *record_, crashes_, ends[1]);
    if (process_ < 0) {
      failToStart();
      close(ends[0]);
    }
    close(ends[1]);
    pipe = ends[0];
  }

  void finish() {
    close(pipe);
    int status = 0;
    llvm::sys::RetryAfterSignal(-1, waitpid, process_, &status, 0);
    const std::string cause = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited";
    const bool wasInterrupted = WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
    if (record_->isDone) {
      result = std::move(received_);
    } else if (record_->isInTrial && !wasInterrupted && crashes_.size() <= maxCrashes) {
      crashes_.push_back({record_->trials, cause});
      start();
    } else {
      result = failure("", "the check died: " + cause);
    }
  }

  Job job_;
  Sandbox::Record* record_ = nullptr;
  pid_t process_ = 0;
  std::string received_;
  std::vector<Sandbox::Crash> crashes_;
};

void receiveFromAny(std::list<Worker>& workers) {
  std::vector<pollfd> pipes;
  for (const Worker& worker : workers)
    pipes.push_back({.fd = worker.result ? -1 : worker.pipe, .events = POLLIN});
  poll(pipes.data(), pipes.size(), /*timeout=*/100);
  InterruptScope::poll();
  for (auto [worker, pipe] : llvm::zip_equal(workers, pipes))
    if (pipe.revents != 0) worker.receive();
}

} // namespace

Status Sandbox::attempt(FunctionRef<void()> trial, unsigned cpuSeconds) {
  const uint64_t number = ++record_.trials;
  const bool hasGivenUp = crashes_.size() > maxCrashes && number > crashes_.back().trial;
  for (const Crash& crash : crashes_)
    if (crash.trial == number || hasGivenUp) return failure("", concat("it crashed (", crash.cause, ')'));
  record_.isInTrial = true;
  setCpuTimer(cpuSeconds);
  trial();
  setCpuTimer(0);
  record_.isInTrial = false;
  return {};
}

Run Sandbox::run(const Session& session, const Feed& feed) {
  sigjmp_buf trap;
  if (sigsetjmp(trap, /*savemask=*/1) != 0) {
    divisionTrap = nullptr;
    return {.outcome = Run::Outcome::Failed, .message = "it divides an integer by zero"};
  }
  divisionTrap = &trap;
  Run run = session.run(feed);
  divisionTrap = nullptr;
  return run;
}

void runJobs(size_t count, unsigned parallelism, Job job,
             FunctionRef<void(size_t, const Result<std::string>&)> onResult) {
  std::list<Worker> workers;
  const auto running = [&] {
    return llvm::count_if(workers, [](const Worker& worker) { return !worker.result; });
  };
  for (size_t next = 0; next < count || !workers.empty();) {
    while (next < count && running() < std::max(parallelism, 1U))
      workers.emplace_back(job, next++);
    if (running() > 0) receiveFromAny(workers);
    for (; !workers.empty() && workers.front().result; workers.pop_front())
      onResult(workers.front().index, *workers.front().result);
  }
}

} // namespace graft::ort

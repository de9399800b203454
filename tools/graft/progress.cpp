#include "tools/graft/progress.h"

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <unistd.h>

namespace graft::cli {
namespace {

volatile std::sig_atomic_t caughtSignal = 0;

/// Puts off the signals that end a process until it is destroyed. A second one of a kind acts at once.
class DeferredSignals {
public:
  DeferredSignals() : previousOnFileSize_(std::signal(SIGXFSZ, SIG_IGN)) {
    struct sigaction action{};
    action.sa_handler = [](int signal) { caughtSignal = signal; };
    action.sa_flags = SA_RESETHAND;
    for (size_t i = 0; i < signals.size(); ++i) {
      sigaction(signals[i], nullptr, &previous_[i]);
      if (previous_[i].sa_handler != SIG_IGN) sigaction(signals[i], &action, nullptr);
    }
  }
  DeferredSignals(const DeferredSignals&) = delete;

  ~DeferredSignals() {
    std::signal(SIGXFSZ, previousOnFileSize_);
    for (size_t i = 0; i < signals.size(); ++i)
      sigaction(signals[i], &previous_[i], nullptr);
    if (caughtSignal != 0) std::raise(caughtSignal);
  }

private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};
  std::array<struct sigaction, signals.size()> previous_{};
  /// Ignored meanwhile, so that a limit on the size of files is an error like a full disk.
  void (*previousOnFileSize_)(int);
};

class ProgressBar {
public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (isShown_) std::fputs("\r\x1b[K", stderr);
  }

  void update(uint64_t done, uint64_t total) {
    if (!isTerminal_ || total == 0 || Clock::now() < nextDrawing_) return;
    nextDrawing_ = Clock::now() + std::chrono::milliseconds(100);
    constexpr int width = 30;
    const std::string filled(width * done / total, '#');
    std::fprintf(stderr, "\rwriting [%-*s] %.0f of %.0f MB", width, filled.c_str(), done / 1e6, total / 1e6);
    isShown_ = true;
  }

private:
  using Clock = std::chrono::steady_clock;

  bool isTerminal_ = isatty(STDERR_FILENO) != 0;
  bool isShown_ = false;
  Clock::time_point nextDrawing_ = Clock::now() + std::chrono::milliseconds(300);
};

} // namespace

Result<SavedModel> saveWithProgress(const Model& model, const std::string& path, SaveOptions options) {
  const DeferredSignals signals;
  ProgressBar bar;
  options.progress = [&](uint64_t done, uint64_t total) {
    bar.update(done, total);
    return caughtSignal == 0;
  };
  return saveModel(model, path, options);
}

} // namespace graft::cli

// Lets the caller of a long computation end it.
#pragma once

#include <utility>

namespace graft {

/// While it lives, `check` is called now and then on this thread. It ends the work by throwing.
class InterruptScope {
public:
  using Check = void (*)();

  explicit InterruptScope(Check check) : outer_(std::exchange(current, check)) {}
  InterruptScope(const InterruptScope&) = delete;
  ~InterruptScope() { current = outer_; }

  /// For loops whose steps are short, and places that an exception may leave.
  static void poll() {
    if (current) current();
  }

private:
  static inline thread_local Check current = nullptr;

  Check outer_;
};

} // namespace graft

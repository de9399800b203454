// Errors as values. The library never prints, throws or exits.
#pragma once

#include <cassert>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace graft {

enum class Severity { Note, Warning, Error };

/// Something to tell the user: where, and why.
struct Diagnostic {
  Severity severity = Severity::Error;
  /// "file:line:column", a file's name, or a node with its scope. May be empty.
  std::string place;
  /// Lower case and without a full stop, as compilers write them.
  std::string message;
  /// For text: the source line, and below it a line with the caret.
  std::string excerpt;
  std::vector<Diagnostic> notes;

  /// "place: error: message", the excerpt and the notes, each line ended.
  std::string str() const;
};

/// Success, or the diagnostic of a failure.
class [[nodiscard]] Status {
public:
  Status() = default;
  Status(Diagnostic error);

  explicit operator bool() const { return !error_; }
  const Diagnostic& error() const { return *error_; }

  /// A failure with `outer` put in front of its place, as in "model.onnx: node 'a'". Success stays success.
  Status within(std::string_view outer) const;
  /// A failure with one more note. Success stays success.
  Status withNote(std::string place, std::string message) const;

private:
  std::shared_ptr<const Diagnostic> error_;
};

[[gnu::cold]] Status failure(std::string place, std::string message);

/// A value, or the diagnostic that says why there is none.
template <class T>
class [[nodiscard]] Result {
public:
  template <class From = T>
    requires(std::is_convertible_v<From, T> && !std::is_same_v<std::remove_cvref_t<From>, Status> &&
             !std::is_same_v<std::remove_cvref_t<From>, Result>)
  Result(From&& value) : value_(std::forward<From>(value)) {}
  Result(Status failed) : status_(std::move(failed)) { assert(!status_); }

  explicit operator bool() const { return value_.has_value(); }
  const Status& status() const& { return status_; }
  Status status() && { return std::move(status_); }
  const Diagnostic& error() const { return status_.error(); }

  T& operator*() & { return *value_; }
  const T& operator*() const& { return *value_; }
  T&& operator*() && { return std::move(*value_); }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

private:
  std::optional<T> value_;
  Status status_;
};

namespace detail {
inline const Status& statusOf(const Status& status) { return status; }
template <class T>
const Status& statusOf(const Result<T>& result) {
  return result.status();
}
} // namespace detail

} // namespace graft

/// Returns from the enclosing function if the Status or Result is a failure.
#define GRAFT_TRY(...)                                                                                       \
  do {                                                                                                       \
    if (const auto& graftOutcome = (__VA_ARGS__); !graftOutcome) [[unlikely]]                                \
      return ::graft::detail::statusOf(graftOutcome);                                                        \
  } while (false)

/// `GRAFT_ASSIGN(auto x, f())` takes the value of a Result, or returns its failure.
#define GRAFT_ASSIGN(target, ...) GRAFT_DETAIL_ASSIGN(GRAFT_DETAIL_NAME(__LINE__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and declarations.
#define GRAFT_DETAIL_NAME(line) GRAFT_DETAIL_PASTE(line)
#define GRAFT_DETAIL_PASTE(line) graftResult##line
#define GRAFT_DETAIL_ASSIGN(result, target, ...)                                                             \
  auto result = (__VA_ARGS__);                                                                               \
  if (!result) [[unlikely]]                                                                                  \
    return result.status();                                                                                  \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

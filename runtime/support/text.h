// Small tools for messages. <format> and llvm::formatv cost seconds in each file that uses them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace graft {

/// The shortest digits that read back as the same number.
std::string shortestDigits(double number);
std::string shortestDigits(float number);

namespace detail {

/// An argument of concat(), as text.
class TextPiece {
public:
  TextPiece(std::string_view text) : text_(text) {}
  TextPiece(const std::string& text) : text_(text) {}
  TextPiece(const char* text) : text_(text) {}
  TextPiece(char character);
  TextPiece(float number);
  TextPiece(double number);
  TextPiece(int64_t number);
  TextPiece(uint64_t number);
  TextPiece(int number) : TextPiece(int64_t{number}) {}
  TextPiece(unsigned number) : TextPiece(uint64_t{number}) {}
  TextPiece(const TextPiece&) = delete;

  std::string_view text() const { return text_; }

private:
  template <class Number>
  void print(Number number);

  char digits_[32];
  std::string_view text_;
};

std::string concatPieces(std::initializer_list<TextPiece> pieces);

} // namespace detail

/// Strings, characters and numbers, one after the other.
template <class... Pieces>
std::string concat(const Pieces&... pieces) {
  return detail::concatPieces({pieces...});
}

/// What `show` gives for each item, with `separator` between.
template <class Range, class Show>
std::string join(const Range& items, std::string_view separator, Show show) {
  std::string text;
  bool first = true;
  for (const auto& item : items) {
    if (!first) text += separator;
    text += show(item);
    first = false;
  }
  return text;
}

template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  return join(items, separator, [](const auto& item) { return concat(item); });
}

/// A name from a user's file, safe to show: control characters and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view name);

/// printable(name) in single quotes.
std::string quote(std::string_view name);

/// "1 node", "2 nodes".
std::string counted(uint64_t count, std::string_view noun);

/// The candidate that `typed` is most likely a misspelling of, or "" if none is close.
std::string_view closestName(std::string_view typed, std::span<const std::string_view> candidates);

/// "; did you mean 'x'?", or "".
std::string didYouMean(std::string_view typed, std::span<const std::string_view> candidates);

} // namespace graft

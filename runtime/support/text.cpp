#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/ConvertUTF.h>

#include <charconv>

namespace graft {
namespace {

/// The edit distance, without regard to case, where one swap of neighbours counts as a single error.
unsigned typingErrors(llvm::StringRef typed, llvm::StringRef meant, unsigned limit) {
  for (size_t at = 1; typed.size() == meant.size() && at < typed.size(); ++at) {
    std::string swapped = typed.str();
    std::swap(swapped[at - 1], swapped[at]);
    if (meant.equals_insensitive(swapped) && !meant.equals_insensitive(typed)) return 1;
  }
  return typed.edit_distance_insensitive(meant, /*AllowReplacements=*/true, limit);
}

} // namespace

namespace detail {

template <class Number>
void TextPiece::print(Number number) {
  text_ = {digits_, std::to_chars(std::begin(digits_), std::end(digits_), number).ptr};
}

TextPiece::TextPiece(char character) : digits_{character}, text_(digits_, 1) {}
TextPiece::TextPiece(float number) { print(number); }
TextPiece::TextPiece(double number) { print(number); }
TextPiece::TextPiece(int64_t number) { print(number); }
TextPiece::TextPiece(uint64_t number) { print(number); }

std::string concatPieces(std::initializer_list<TextPiece> pieces) {
  size_t size = 0;
  for (const TextPiece& piece : pieces)
    size += piece.text().size();
  std::string text;
  text.reserve(size);
  for (const TextPiece& piece : pieces)
    text += piece.text();
  return text;
}

} // namespace detail

std::string shortestDigits(double number) { return concat(number); }
std::string shortestDigits(float number) { return concat(number); }

std::string printable(std::string_view name) {
  std::string text;
  while (!name.empty()) {
    const auto* bytes = reinterpret_cast<const llvm::UTF8*>(name.data());
    const bool isControl = *bytes < ' ' || *bytes == 0x7f;
    const unsigned length = isControl ? 0 : llvm::getUTF8SequenceSize(bytes, bytes + name.size());
    if (length == 0)
      text += "\\x" + llvm::toHex(name.substr(0, 1), /*LowerCase=*/true);
    else
      text += name.substr(0, length);
    name.remove_prefix(std::max(length, 1U));
  }
  return text;
}

std::string quote(std::string_view name) { return concat('\'', printable(name), '\''); }

std::string counted(uint64_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string_view closestName(std::string_view typed, std::span<const std::string_view> candidates) {
  // As in Clang, a third of the letters may be wrong.
  unsigned least = (typed.size() + 2) / 3 + 1;
  std::string_view closest;
  for (std::string_view candidate : candidates) {
    const unsigned distance = typingErrors(typed, candidate, least);
    if (distance < least && distance < typed.size()) {
      least = distance;
      closest = candidate;
    }
  }
  return closest;
}

std::string didYouMean(std::string_view typed, std::span<const std::string_view> candidates) {
  const std::string_view closest = closestName(typed, candidates);
  return closest.empty() ? "" : concat("; did you mean ", quote(closest), '?');
}

} // namespace graft

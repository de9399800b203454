#include "compiler/syntax/source.h"

#include "runtime/support/text.h"

#include <llvm/Support/Unicode.h>

#include <algorithm>

namespace graft::syntax {
namespace {

constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
/// The most bytes of a line that an excerpt shows on each side of the caret.
constexpr size_t excerptReach = 120;

bool continuesCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

size_t characterStart(std::string_view text, size_t offset) {
  while (offset > 0 && offset < text.size() && continuesCharacter(text[offset]))
    --offset;
  return offset;
}

std::string displayed(std::string_view text) {
  std::string spaced;
  for (const char byte : text)
    spaced += byte == '\t' ? std::string_view("    ") : std::string_view(&byte, 1);
  return printable(spaced);
}

size_t widthOf(const std::string& text) {
  const int width = llvm::sys::unicode::columnWidthUTF8(text);
  return width >= 0 ? width : text.size() - std::ranges::count_if(text, continuesCharacter);
}

} // namespace

SourceFile::SourceFile(std::string path, std::string_view contents) : path_(std::move(path)), lineStarts_{0} {
  if (contents.starts_with(byteOrderMark)) contents.remove_prefix(byteOrderMark.size());
  text_.reserve(contents.size());
  for (size_t at = 0; at < contents.size(); ++at) {
    if (contents.substr(at).starts_with("\r\n")) continue;
    text_ += contents[at] == '\r' ? '\n' : contents[at];
    if (text_.back() == '\n') lineStarts_.push_back(text_.size());
  }
}

LineAndColumn SourceFile::locate(uint32_t offset) const {
  const unsigned number = std::ranges::upper_bound(lineStarts_, offset) - lineStarts_.begin();
  const std::string_view before = text().substr(lineStarts_[number - 1], offset - lineStarts_[number - 1]);
  return {number,
          static_cast<unsigned>(before.size() - std::ranges::count_if(before, continuesCharacter) + 1)};
}

std::string_view SourceFile::line(unsigned number) const {
  if (number == 0 || number > lineStarts_.size()) return text().substr(text_.size());
  const std::string_view rest = text().substr(lineStarts_[number - 1]);
  return rest.substr(0, rest.find('\n'));
}

std::string Span::place() const {
  if (!file) return "";
  const LineAndColumn start = file->locate(begin);
  return concat(file->path(), ':', start.line, ':', start.column);
}

std::string Span::excerpt() const {
  if (!file) return "";
  const std::string_view line = file->line(file->locate(begin).line);
  const size_t caret = file->text().data() + begin - line.data();
  const size_t first = characterStart(line, caret - std::min(caret, excerptReach));
  const size_t last = std::max(caret, characterStart(line, std::min(line.size(), caret + excerptReach)));

  const std::string before = (first > 0 ? "..." : "") + displayed(line.substr(first, caret - first));
  const size_t marked = widthOf(displayed(line.substr(caret, std::min<size_t>(end - begin, last - caret))));
  return concat(before, displayed(line.substr(caret, last - caret)), last < line.size() ? "...\n" : "\n",
                std::string(widthOf(before), ' '), '^', std::string(std::max<size_t>(marked, 1) - 1, '~'),
                '\n');
}

} // namespace graft::syntax

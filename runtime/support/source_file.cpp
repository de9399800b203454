#include "runtime/support/source_file.h"

#include "runtime/support/text.h"

#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/Unicode.h>

#include <algorithm>

namespace graft {
namespace {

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

std::string decodeText(std::string_view bytes) {
  llvm::StringRef text = bytes;
  const llvm::ArrayRef<char> units(bytes.data(), bytes.size());
  if (std::string wide; llvm::hasUTF16ByteOrderMark(units) && llvm::convertUTF16ToUTF8String(units, wide))
    return wide;
  text.consume_front("\ufeff");
  return text.str();
}

struct SourceFile::Buffer {
  std::string text;
  llvm::SourceMgr lines;
};

SourceFile::SourceFile(std::string path, std::string_view bytes) : path_(std::move(path)) {
  auto buffer = std::make_shared<Buffer>();
  std::string& text = buffer->text = decodeText(bytes);
  for (size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1))
    if (text[at + 1] != '\n') text[at] = '\n';
  std::erase(text, '\r');
  buffer->lines.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
  text_ = text;
  buffer_ = std::move(buffer);
}

LineAndColumn SourceFile::locate(size_t offset) const {
  const auto [line, byte] =
      buffer_->lines.getLineAndColumn(llvm::SMLoc::getFromPointer(text_.data() + offset));
  const std::string_view before = text_.substr(offset - (byte - 1), byte - 1);
  return {line, byte - static_cast<unsigned>(std::ranges::count_if(before, continuesCharacter))};
}

std::string_view SourceFile::line(unsigned number) const {
  const char* start = buffer_->lines.getBufferInfo(1).getPointerForLineNumber(number);
  const std::string_view rest = text_.substr(start && number != 0 ? start - text_.data() : text_.size());
  return rest.substr(0, rest.find('\n'));
}

std::string SourceFile::place(size_t offset) const {
  const LineAndColumn start = locate(offset);
  return concat(path_, path_.empty() ? "" : ":", start.line, ':', start.column);
}

std::string SourceFile::excerpt(size_t begin, size_t end) const {
  const std::string_view line = this->line(locate(begin).line);
  const size_t caret = text_.data() + begin - line.data();
  const size_t first = characterStart(line, caret - std::min(caret, excerptReach));
  const size_t last = std::max(caret, characterStart(line, std::min(line.size(), caret + excerptReach)));

  const std::string before = (first > 0 ? "..." : "") + displayed(line.substr(first, caret - first));
  const size_t marked = widthOf(displayed(line.substr(caret, std::min(end - begin, last - caret))));
  return concat(before, displayed(line.substr(caret, last - caret)), last < line.size() ? "...\n" : "\n",
                std::string(widthOf(before), ' '), '^', std::string(std::max<size_t>(marked, 1) - 1, '~'),
                '\n');
}

} // namespace graft

// The text of a .rules file, and places in it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace graft::syntax {

/// Both count from 1. A column counts characters, not bytes.
struct LineAndColumn {
  unsigned line = 1;
  unsigned column = 1;
};

class SourceFile {
public:
  /// Drops a byte order mark, and makes every line end "\n".
  SourceFile(std::string path, std::string_view contents);

  const std::string& path() const { return path_; }
  std::string_view text() const { return text_; }

  LineAndColumn locate(uint32_t offset) const;
  /// Without its line end. Past the last line it is empty, and lies at the end of text().
  std::string_view line(unsigned number) const;

private:
  std::string path_;
  std::string text_;
  std::vector<uint32_t> lineStarts_;
};

/// The bytes [begin, end) of a file.
struct Span {
  const SourceFile* file = nullptr;
  uint32_t begin = 0;
  uint32_t end = 0;

  std::string_view text() const {
    return file ? file->text().substr(begin, end - begin) : std::string_view();
  }
  /// "file:line:column".
  std::string place() const;
  /// The first line, and below it a caret and tildes; what Diagnostic::excerpt holds.
  std::string excerpt() const;

  friend bool operator==(const Span&, const Span&) = default;
};

} // namespace graft::syntax

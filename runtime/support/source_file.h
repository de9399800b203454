// Text that people type or save: rules, text models and encodings.
#pragma once

#include "graft/result.h"

namespace graft {

/// The bytes as UTF-8, without a byte order mark. They are UTF-16 if such a mark says so and they are valid
/// as that. Otherwise they stay as they are, and the reader reports what it cannot take.
std::string decodeText(std::string_view bytes);

/// Both count from 1. A column counts characters, not bytes.
struct LineAndColumn {
  unsigned line = 1;
  unsigned column = 1;
};

/// A file's text, and places in it. Lines are indexed on first use, which must be on one thread.
class SourceFile {
public:
  /// Decodes the bytes, and makes every line end "\n".
  SourceFile(std::string path, std::string_view bytes);

  const std::string& path() const { return path_; }
  std::string_view text() const { return text_; }

  LineAndColumn locate(size_t offset) const;
  /// Without its line end. Past the last line it is empty, and lies at the end of text().
  std::string_view line(unsigned number) const;
  /// "path:line:column", or "line:column" without a path.
  std::string place(size_t offset) const;
  /// The first line of the bytes [begin, end), and below it a caret and tildes: a Diagnostic's excerpt.
  std::string excerpt(size_t begin, size_t end) const;

private:
  struct Buffer;

  std::string path_;
  std::shared_ptr<const Buffer> buffer_;
  std::string_view text_;
};

} // namespace graft

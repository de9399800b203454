// Places in a .rules file.
#pragma once

#include "runtime/support/source_file.h"

#include <cstdint>

namespace graft::syntax {

/// The bytes [begin, end) of a file.
struct Span {
  const SourceFile* file = nullptr;
  uint32_t begin = 0;
  uint32_t end = 0;

  std::string_view text() const {
    return file ? file->text().substr(begin, end - begin) : std::string_view();
  }
  /// "file:line:column".
  std::string place() const { return file ? file->place(begin) : ""; }
  /// The first line, and below it a caret and tildes; what Diagnostic::excerpt holds.
  std::string excerpt() const { return file ? file->excerpt(begin, end) : ""; }

  friend bool operator==(const Span&, const Span&) = default;
};

} // namespace graft::syntax

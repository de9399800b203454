// A file's contents as bytes.
#pragma once

#include "graft/tensor.h"

namespace graft::io {

/// A copy of part of the file.
Result<Bytes> readFile(const File& file, uint64_t offset, uint64_t length);

/// All of the file, of which only the pages that are touched take memory. The bytes change if the file does,
/// so they are for parsing, and not for keeping.
Result<Bytes> mapFile(const File& file);
/// Frees the memory that all of a mapFile() takes. It can still be read.
void releasePages(const Bytes& mapping);

} // namespace graft::io

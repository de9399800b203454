// Small tools for the file system.
#pragma once

#include "graft/tensor.h"

namespace graft::io {

/// The same for all names of one file.
struct FileIdentity {
  uint64_t device = 0, inode = 0;

  friend auto operator<=>(const FileIdentity&, const FileIdentity&) = default;
};

/// Follows symbolic links. Nothing if there is no such file.
std::optional<FileIdentity> identityOf(const std::string& path);
FileIdentity identityOf(const File& file);

/// "." for a bare name.
std::string folderOf(std::string_view path);
std::string_view fileNameOf(std::string_view path);
/// The path of `name` in the folder of `path`.
std::string besides(std::string_view path, std::string_view name);
/// Absolute and without links. Empty if there is no such file.
std::string realPathOf(const std::string& path);

/// "cannot ACTION: " and what errno says.
Status systemFailure(const std::string& path, std::string_view action);

/// The file's contents, of which only the pages that are touched take memory.
Result<Bytes> mapFile(const File& file);
/// Frees the memory that all of a mapFile() takes. It can still be read.
void releasePages(const Bytes& mapping);

} // namespace graft::io

#pragma once

#include "graft/result.h"

#include <cstddef>
#include <cstdint>
#include <span>
#include <sys/stat.h>

namespace graft {

/// The device and the inode, which are the same for all names of one file.
using FileIdentity = std::pair<uint64_t, uint64_t>;

/// Follows symbolic links. Nothing if there is no such file.
std::optional<FileIdentity> identityOf(const std::string& path);

/// "cannot ACTION: " and what errno says.
Status systemFailure(const std::string& path, std::string_view action);

/// A file open for reading, as it was when it was opened. It keeps its contents if its name is replaced or
/// removed. Once it is changed in place, every read fails.
class File {
public:
  /// Errors carry `path` as their place. Anything but a regular file is refused. Without `staysOpen` the file
  /// holds no descriptor, and each read fails unless the path still leads to it.
  static Result<std::shared_ptr<const File>> open(std::string path, bool staysOpen = true);

  File(int descriptor, std::string path, const struct stat& status);
  File(const File&) = delete;
  ~File();

  /// -1 unless the file stays open.
  int descriptor() const { return descriptor_; }
  const std::string& path() const { return path_; }
  uint64_t size() const { return opened_.st_size; }
  FileIdentity identity() const { return {opened_.st_dev, opened_.st_ino}; }

  /// Fills all of `target`, or fails. Safe from several threads.
  Status read(uint64_t offset, std::span<std::byte> target) const;
  /// To be called after reading through descriptor().
  Status checkUnchanged() const { return checkUnchanged(descriptor_); }

private:
  Status checkUnchanged(int descriptor) const;

  int descriptor_;
  std::string path_, absolutePath_;
  struct stat opened_;
};

} // namespace graft

#pragma once

#include "graft/result.h"

#include <cstddef>
#include <cstdint>
#include <span>

namespace graft {

/// A file open for reading. It keeps its contents even if its name is replaced or removed.
class File {
public:
  /// Errors carry `path` as their place. Anything but a regular file is refused.
  static Result<std::shared_ptr<const File>> open(std::string path);

  File(int descriptor, std::string path, uint64_t size)
      : descriptor_(descriptor), path_(std::move(path)), size_(size) {}
  File(const File&) = delete;
  ~File();

  int descriptor() const { return descriptor_; }
  const std::string& path() const { return path_; }
  uint64_t size() const { return size_; }

  /// Fills all of `target`, or fails. Safe from several threads.
  Status read(uint64_t offset, std::span<std::byte> target) const;

private:
  int descriptor_;
  std::string path_;
  uint64_t size_;
};

} // namespace graft

#pragma once

#include "graft/tensor.h"

namespace graft::io {

/// A file that is written out of sight, and then takes its name in one step. Until it does, it vanishes with
/// this object; where the file system allows, it has no name at all, and vanishes even if the process is
/// killed.
class StagedFile {
public:
  /// Hears of each run of bytes written, and may stop the writing with a failure.
  using Progress = FunctionRef<Status(uint64_t count)>;

  /// A device or a pipe at `path` cannot be replaced, and is written directly.
  static Result<std::unique_ptr<StagedFile>> create(const std::string& path, Progress progress);

  StagedFile(std::string path, Progress progress);
  StagedFile(const StagedFile&) = delete;
  ~StagedFile();

  const std::string& path() const { return path_; }
  bool isDirect() const { return isDirect_; }
  uint64_t size() const { return written_ + buffered_; }

  /// So that new data is no more public than the model that it belongs to.
  void takePermissionsOf(const StagedFile& other) const;

  /// A hint of the final size.
  void reserve(uint64_t size) const;
  Status append(std::string_view bytes);
  /// A range of a file is never in memory as a whole. Other data is held only for this call.
  Status append(const Tensor& tensor);

  /// Ends the writing. `durable` waits until the contents would survive a loss of power.
  Status finish(bool durable);
  /// Takes the name. Unless `mayReplace`, it fails if another file has it.
  Status commit(bool mayReplace);
  /// After commit(): gives the name back to what had it, if the file system could keep that.
  void revert();

private:
  struct Buffer;

  Status open();
  Status flush();
  Status write(std::string_view bytes);
  Status copy(const FileRange& range);
  /// Appends `length` bytes, which `fill` supplies a piece at a time.
  Status buffer(uint64_t length, FunctionRef<Status(uint64_t done, std::span<char>)> fill);
  /// Tries hidden names beside the path until `claim` gets one or fails for another reason than EEXIST.
  Status takeHiddenName(FunctionRef<bool(const char*)> claim);

  std::string path_;
  Progress progress_;
  int descriptor_ = -1;
  /// Removed at the end. After a commit that replaced a file, it is that file's.
  std::string hiddenPath_;
  std::unique_ptr<Buffer> buffer_;
  size_t buffered_ = 0;
  uint64_t written_ = 0;
  bool isDirect_ = false;
  bool hasFreshName_ = false;
};

/// Waits until the names in the folder of `path` would survive a loss of power.
void syncFolderOf(const std::string& path);

} // namespace graft::io

#include "runtime/io/staged_file.h"

#include "runtime/io/wire.h"
#include "runtime/ir/rowwise_bytes.h"
#include "runtime/support/file.h"
#include "runtime/support/text.h"

#include <llvm/Support/Errno.h>

#include <cstdio>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace graft::io {
namespace {

namespace fs = std::filesystem;

/// Writes end at multiples of it, which lets the kernel cache the file in large pages: half again as fast.
constexpr size_t bufferSize = size_t{256} << 10;
constexpr size_t blockSize = 4096;
/// Of data that is computed row by row.
constexpr size_t pieceSize = size_t{4} << 20;
/// Between two reports of progress.
constexpr size_t stepSize = size_t{32} << 20;

/// As /dev/stdout is, wherever the stream leads.
bool isLinkToDescriptor(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_symlink(path, ignored)) return false;
  const std::string folder = fs::canonical(fs::path(path).replace_filename("."), ignored);
  return folder == "/dev" || folder.starts_with("/proc/");
}

bool renameWith(const std::string& from, const std::string& to, unsigned flags) {
  return renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), flags) == 0;
}

} // namespace

/// Some processors copy several times slower between addresses that are nearly the same within their pages,
/// as they would be when a model is saved with little change. So the bytes start in the middle of a page.
struct alignas(blockSize) StagedFile::Buffer {
  char padding[blockSize / 2];
  char bytes[bufferSize];
};

StagedFile::StagedFile(std::string path, Progress progress)
    : path_(std::move(path)), progress_(progress), buffer_(std::make_unique_for_overwrite<Buffer>()) {}

Result<std::unique_ptr<StagedFile>> StagedFile::create(const std::string& path, Progress progress) {
  auto file = std::make_unique<StagedFile>(path, progress);
  GRAFT_TRY(file->open());
  return file;
}

StagedFile::~StagedFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!hiddenPath_.empty()) unlink(hiddenPath_.c_str());
}

Status StagedFile::open() {
  struct stat old{};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) return systemFailure(path_, "write");
  if (!fs::path(path_).has_filename() || (exists && S_ISDIR(old.st_mode)))
    return failure(printable(path_), "is a folder, not a file");
  if (exists && access(path_.c_str(), W_OK) != 0) return systemFailure(path_, "write");

  isDirect_ = exists && (!S_ISREG(old.st_mode) || isLinkToDescriptor(path_));
  if (isDirect_) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    return descriptor_ >= 0 ? Status() : systemFailure(path_, "write");
  }
  // A file without a name can only get one through /proc.
  if (access("/proc/self/fd", X_OK) == 0)
    descriptor_ =
        ::open(fs::path(path_).replace_filename(".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    GRAFT_TRY(takeHiddenName([&](const char* name) {
      descriptor_ = ::open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
      return descriptor_ >= 0;
    }));
  }
  if (exists) fchmod(descriptor_, old.st_mode & 0777);
  return {};
}

void StagedFile::takePermissionsOf(const StagedFile& other) const {
  if (struct stat status{}; fstat(other.descriptor_, &status) == 0)
    fchmod(descriptor_, status.st_mode & 0666);
}

Status StagedFile::takeHiddenName(FunctionRef<bool(const char*)> claim) {
  for (unsigned attempt = 0;; ++attempt) {
    std::string name = fs::path(path_).replace_filename(concat(".graft-", getpid(), '-', attempt, ".tmp"));
    if (claim(name.c_str())) {
      hiddenPath_ = std::move(name);
      return {};
    }
    if (errno != EEXIST) return systemFailure(path_, "write");
  }
}

Status StagedFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        llvm::sys::RetryAfterSignal(-1, ::write, descriptor_, bytes.data(), std::min(bytes.size(), stepSize));
    if (count < 0) return systemFailure(path_, "write");
    bytes.remove_prefix(count);
    written_ += count;
    GRAFT_TRY(progress_(count));
  }
  return {};
}

Status StagedFile::flush() { return write({buffer_->bytes, std::exchange(buffered_, 0)}); }

Status StagedFile::buffer(uint64_t length, FunctionRef<Status(uint64_t done, std::span<char>)> fill) {
  for (uint64_t done = 0; done < length;) {
    const size_t count = std::min(length - done, bufferSize - size() % bufferSize);
    GRAFT_TRY(fill(done, {buffer_->bytes + buffered_, count}));
    buffered_ += count;
    done += count;
    if (size() % bufferSize == 0) GRAFT_TRY(flush());
  }
  return {};
}

void StagedFile::reserve(uint64_t size) const {
  if (!isDirect_ && size >= bufferSize)
    fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size));
}

Status StagedFile::append(std::string_view bytes) {
  if (bytes.size() >= 4 * bufferSize) {
    GRAFT_TRY(flush());
    return write(bytes);
  }
  return buffer(bytes.size(), [&](uint64_t done, std::span<char> target) {
    bytes.copy(target.data(), target.size(), done);
    return Status();
  });
}

Status StagedFile::append(const Tensor& tensor) {
  if (const FileRange* range = tensor.fileRange()) return copy(*range);
  const RowwiseBytes* rowwise = tensor.byteSize() > 2 * pieceSize ? RowwiseBytes::of(tensor) : nullptr;
  if (!rowwise) {
    GRAFT_ASSIGN(const Bytes data, tensor.read());
    return append(asText(data));
  }
  const int64_t rows = tensor.dims()[0];
  const auto step = static_cast<int64_t>(1 + pieceSize / (tensor.byteSize() / rows));
  for (int64_t first = 0; first < rows; first += step) {
    GRAFT_ASSIGN(const Bytes piece, rowwise->computeRows(first, std::min(step, rows - first)));
    GRAFT_TRY(append(asText(piece)));
  }
  return {};
}

Status StagedFile::copy(const FileRange& range) {
  auto offset = static_cast<off_t>(range.offset);
  uint64_t left = range.length;
  // The kernel shares blocks, or copies faster than we can, only if they line up in both files.
  if (left >= bufferSize && range.offset % blockSize == size() % blockSize) {
    GRAFT_TRY(flush());
    // Where the kernel cannot copy, reading and writing either can, or says why not.
    while (left > 0) {
      const ssize_t count = copy_file_range(range.file->descriptor(), &offset, descriptor_, nullptr,
                                            std::min(left, stepSize), 0);
      if (count <= 0) break;
      left -= count;
      written_ += count;
      GRAFT_TRY(progress_(count));
    }
    if (left == 0) return range.file->checkUnchanged();
  }
  return buffer(left, [&](uint64_t done, std::span<char> target) {
    return range.file->read(offset + done, std::as_writable_bytes(target));
  });
}

Status StagedFile::finish(bool durable) {
  GRAFT_TRY(flush());
  if (isDirect_) return {};
  if (durable && fsync(descriptor_) != 0 && errno != EINVAL) return systemFailure(path_, "write");
  // A network file system reports a full disk only when a descriptor is closed.
  if (const int twin = dup(descriptor_); twin >= 0 && close(twin) != 0) return systemFailure(path_, "write");
  return {};
}

Status StagedFile::commit(bool mayReplace) {
  if (isDirect_) return {};
  if (hiddenPath_.empty()) {
    const std::string self = concat("/proc/self/fd/", descriptor_);
    const auto link = [&](const char* name) {
      return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    };
    hasFreshName_ = link(path_.c_str());
    if (hasFreshName_) return {};
    GRAFT_TRY(takeHiddenName(link));
  }

  struct stat old{};
  const bool exists = lstat(path_.c_str(), &old) == 0;
  if (exists && !mayReplace)
    return failure(printable(path_), "another program made this file during the save");
  if (exists && !S_ISDIR(old.st_mode) && renameWith(hiddenPath_, path_, RENAME_EXCHANGE)) return {};
  if (rename(hiddenPath_.c_str(), path_.c_str()) != 0) return systemFailure(path_, "write");
  hiddenPath_.clear();
  hasFreshName_ = !exists;
  return {};
}

void StagedFile::revert() {
  if (hasFreshName_)
    unlink(path_.c_str());
  else if (!hiddenPath_.empty())
    renameWith(hiddenPath_, path_, RENAME_EXCHANGE);
}

void syncFolderOf(const std::string& path) {
  const int folder = open(fs::path(path).replace_filename(".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

} // namespace graft::io

#include "runtime/support/file.h"

#include "runtime/support/text.h"

#include <llvm/Support/Errno.h>

#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

namespace graft {
namespace {

bool operator==(const timespec& a, const timespec& b) {
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

} // namespace

std::optional<FileIdentity> identityOf(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileIdentity{status.st_dev, status.st_ino};
}

Status systemFailure(const std::string& path, std::string_view action) {
  const std::string cause = llvm::sys::StrError();
  return failure(printable(path), concat("cannot ", action, ": ", cause));
}

Result<std::shared_ptr<const File>> File::open(std::string path, bool staysOpen) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const int descriptor =
      llvm::sys::RetryAfterSignal(-1, ::open, path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return systemFailure(path, "open");
  struct stat status{};
  const bool isRegular = ::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  if (!isRegular || !staysOpen) ::close(descriptor);
  if (!isRegular)
    return failure(printable(path),
                   S_ISDIR(status.st_mode) ? "is a folder, not a file" : "is not a regular file");
  return std::make_shared<const File>(staysOpen ? descriptor : -1, std::move(path), status);
}

File::File(int descriptor, std::string path, const struct stat& status)
    : descriptor_(descriptor), path_(std::move(path)), opened_(status) {
  std::error_code ignored;
  absolutePath_ = std::filesystem::absolute(path_, ignored);
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Status File::checkUnchanged(int descriptor) const {
  struct stat now{};
  if (::fstat(descriptor, &now) != 0) return systemFailure(path_, "read");
  const bool looksAlike = FileIdentity{now.st_dev, now.st_ino} == identity() &&
                          now.st_size == opened_.st_size && now.st_mtim == opened_.st_mtim;
  // A writer can put the modification time back, as `cp -p` may. It cannot put back the time of the last
  // change, but linking, unlinking, renaming and chmod move that one too.
  if (looksAlike && (now.st_ctim == opened_.st_ctim || now.st_nlink != opened_.st_nlink ||
                     now.st_mode != opened_.st_mode || identityOf(absolutePath_) != identity()))
    return {};
  return failure(printable(path_), "the file was changed after it was opened, and its data is still needed");
}

Status File::read(uint64_t offset, std::span<std::byte> target) const {
  std::shared_ptr<const File> reopened;
  if (descriptor_ < 0) {
    GRAFT_ASSIGN(reopened, open(absolutePath_));
  }
  const int descriptor = reopened ? reopened->descriptor_ : descriptor_;
  while (!target.empty()) {
    const ssize_t count =
        llvm::sys::RetryAfterSignal(-1, ::pread, descriptor, target.data(), target.size(), offset);
    if (count < 0) return systemFailure(path_, "read");
    if (count == 0) break;
    offset += count;
    target = target.subspan(count);
  }
  // A writer sets the file's times before its bytes, so a check afterwards misses none that were read.
  GRAFT_TRY(checkUnchanged(descriptor));
  if (target.empty()) return {};
  return failure(printable(path_), concat("the file ends early, at byte ", offset));
}

} // namespace graft

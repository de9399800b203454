#include "runtime/support/file.h"

#include "runtime/support/text.h"

#include <llvm/Support/Errno.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace graft {

Result<std::shared_ptr<const File>> File::open(std::string path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const int descriptor =
      llvm::sys::RetryAfterSignal(-1, ::open, path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return failure(printable(path), "cannot open: " + llvm::sys::StrError());
  struct stat status{};
  if (::fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(descriptor);
    return failure(printable(path),
                   S_ISDIR(status.st_mode) ? "is a folder, not a file" : "is not a regular file");
  }
  return std::make_shared<const File>(descriptor, std::move(path), status.st_size);
}

File::~File() { ::close(descriptor_); }

Status File::read(uint64_t offset, std::span<std::byte> target) const {
  while (!target.empty()) {
    const ssize_t count =
        llvm::sys::RetryAfterSignal(-1, ::pread, descriptor_, target.data(), target.size(), offset);
    if (count < 0) return failure(printable(path_), "cannot read: " + llvm::sys::StrError());
    if (count == 0) return failure(printable(path_), concat("the file ends early, at byte ", offset));
    offset += count;
    target = target.subspan(count);
  }
  return {};
}

} // namespace graft

#include "runtime/io/paths.h"

#include "runtime/support/file.h"
#include "runtime/support/text.h"

#include <climits>

#include <cstdlib>
#include <sys/mman.h>
#include <sys/stat.h>
#include <system_error>

namespace graft::io {

std::optional<FileIdentity> identityOf(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileIdentity{status.st_dev, status.st_ino};
}

FileIdentity identityOf(const File& file) {
  struct stat status{};
  fstat(file.descriptor(), &status);
  return {status.st_dev, status.st_ino};
}

std::string folderOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "." : std::string(path.substr(0, slash == 0 ? 1 : slash));
}

std::string_view fileNameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string besides(std::string_view path, std::string_view name) {
  return concat(path.substr(0, path.rfind('/') + 1), name);
}

std::string realPathOf(const std::string& path) {
  char resolved[PATH_MAX];
  return realpath(path.c_str(), resolved) ? resolved : "";
}

Status systemFailure(const std::string& path, std::string_view action) {
  const std::string cause = std::generic_category().message(errno);
  return failure(printable(path), concat("cannot ", action, ": ", cause));
}

Result<Bytes> mapFile(const File& file) {
  const size_t size = file.size();
  if (size == 0) return Bytes();
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (start == MAP_FAILED) return systemFailure(file.path(), "read the file");
  const std::shared_ptr<void> mapping(start, [size](void* address) { munmap(address, size); });
  return Bytes({static_cast<const std::byte*>(start), size}, mapping);
}

void releasePages(const Bytes& mapping) {
  madvise(const_cast<std::byte*>(mapping.data()), mapping.size(), MADV_DONTNEED);
}

} // namespace graft::io

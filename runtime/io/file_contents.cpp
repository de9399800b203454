#include "runtime/io/file_contents.h"

#include "runtime/support/file.h"

#include <sys/mman.h>

namespace graft::io {

Result<Bytes> readFile(const File& file, uint64_t offset, uint64_t length) {
  Status status;
  Bytes bytes = Bytes::make(length, [&](std::span<std::byte> target) { status = file.read(offset, target); });
  GRAFT_TRY(status);
  return bytes;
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

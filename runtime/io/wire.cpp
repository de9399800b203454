#include "runtime/io/wire.h"

#include "runtime/io/limits.h"

#include <llvm/Support/LEB128.h>

#include <sys/mman.h>

namespace graft::io {

Status damaged() { return failure("", "the data is cut short or damaged"); }

bool FieldReader::takeGroup() {
  if (isInGroup_) return true;
  FieldReader inner(rest_);
  inner.isInGroup_ = true;
  for (std::vector<uint32_t> open{tag_ >> 3}; !open.empty();) {
    if (open.size() > maxNesting || !inner.next()) return false;
    const uint32_t number = inner.tag() >> 3;
    if (inner.tag() == groupTag(number)) open.push_back(number);
    if (inner.tag() != groupEndTag(number)) continue;
    if (number != open.back()) return false;
    open.pop_back();
  }
  rest_ = inner.rest_;
  bytes_ = {};
  return true;
}

std::string_view findField(std::string_view message, Tag tag) {
  std::string_view found;
  for (FieldReader field(message); field.next();)
    if (field.tag() == tag) found = field.bytes();
  return found;
}

// Taking the buffer's pages one by one would cost more than filling them.
void FieldWriter::reserve(size_t size) {
  constexpr size_t hugePage = size_t{2} << 20;
  bytes_.reserve(size);
  void* start = bytes_.data();
  if (std::align(hugePage, hugePage, start, size)) madvise(start, size / hugePage * hugePage, MADV_HUGEPAGE);
}

void FieldWriter::real(Tag tag, float number) {
  varint(tag);
  bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void FieldWriter::tensorData(Tag tag, const Tensor& tensor) {
  varint(tag);
  varint(tensor.byteSize());
  if (tensor.byteSize() > smallTensorBytes) {
    gaps_.push_back({bytes_.size(), tensor});
    gapBytes_ += tensor.byteSize();
  } else if (const Result<Bytes> data = tensor.read()) {
    bytes_ += asText(*data);
  } else if (status_) {
    status_ = data.status();
  }
}

// One byte was set aside for the length. A longer one moves the message up, once for each level of nesting.
void FieldWriter::setLength(const Mark& start) {
  uint8_t length[10];
  const unsigned count = llvm::encodeULEB128(size() - start.size, length);
  bytes_[start.offset - 1] = static_cast<char>(length[0]);
  if (count == 1) return;
  bytes_.insert(start.offset, reinterpret_cast<const char*>(length + 1), count - 1);
  for (Gap& gap : std::span(gaps_).subspan(start.gapCount))
    gap.offset += count - 1;
}

Result<std::string> FieldWriter::finish() && {
  GRAFT_TRY(status_);
  if (size() > maxMessageBytes)
    return failure("", "it takes more than the 2 GB that one protobuf message can hold");
  if (gaps_.empty()) return std::move(bytes_);

  std::string whole;
  whole.reserve(size());
  size_t done = 0;
  for (const Gap& gap : gaps_) {
    GRAFT_ASSIGN(const Bytes data, gap.tensor.read());
    whole.append(bytes_, done, gap.offset - done).append(asText(data));
    done = gap.offset;
  }
  whole.append(bytes_, done);
  return whole;
}

} // namespace graft::io

#include "runtime/io/wire.h"

#include "runtime/io/limits.h"

#include <algorithm>
#include <sys/mman.h>

namespace graft::io {
namespace {

constexpr size_t longestVarint = 10;

/// Gives the end.
char* putVarint(uint64_t number, char* target) {
  for (; number >= 0x80; number >>= 7)
    *target++ = static_cast<char>(number | 0x80);
  *target = static_cast<char>(number);
  return target + 1;
}

} // namespace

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

void FieldWriter::field(Tag tag, uint64_t number, std::string_view payload) {
  const size_t start = bytes_.size();
  bytes_.resize_for_overwrite(start + 2 * longestVarint + payload.size());
  char* const end = std::ranges::copy(payload, putVarint(number, putVarint(tag, &bytes_[start]))).out;
  bytes_.truncate(end - bytes_.data());
}

void FieldWriter::real(Tag tag, float number) {
  char key[longestVarint];
  bytes_.append(key, putVarint(tag, key));
  bytes_ += std::string_view(reinterpret_cast<const char*>(&number), sizeof number);
}

void FieldWriter::tensorData(Tag tag, const Tensor& tensor) {
  field(tag, tensor.byteSize(), {});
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
  char length[longestVarint];
  const size_t count = putVarint(size() - start.size, length) - length;
  bytes_[start.offset - 1] = length[0];
  if (count == 1) return;
  bytes_.insert(bytes_.begin() + start.offset, length + 1, length + count);
  for (Gap& gap : std::span(gaps_).subspan(start.gapCount))
    gap.offset += count - 1;
}

Result<std::string> FieldWriter::finish() && {
  GRAFT_TRY(status_);
  if (size() > maxMessageBytes)
    return failure("", "it takes more than the 2 GB that one protobuf message can hold");

  std::string whole;
  whole.reserve(size());
  size_t done = 0;
  for (const Gap& gap : gaps_) {
    GRAFT_ASSIGN(const Bytes data, gap.tensor.read());
    whole.append(bytes(), done, gap.offset - done).append(asText(data));
    done = gap.offset;
  }
  whole.append(bytes(), done);
  return whole;
}

} // namespace graft::io

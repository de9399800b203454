// Protobuf's wire format.
#pragma once

#include "graft/tensor.h"

#include <llvm/ADT/SmallString.h>

#include <bit>
#include <string_view>

namespace graft::io {

static_assert(std::endian::native == std::endian::little, "tensors are used as they lie in the file");

/// A field's number and wire type. A known number with another type is an unknown field, as in protobuf.
using Tag = uint32_t;

constexpr Tag varintTag(uint32_t number) { return number << 3; }
constexpr Tag fixed64Tag(uint32_t number) { return number << 3 | 1; }
constexpr Tag bytesTag(uint32_t number) { return number << 3 | 2; }
constexpr Tag groupTag(uint32_t number) { return number << 3 | 3; }
constexpr Tag groupEndTag(uint32_t number) { return number << 3 | 4; }
constexpr Tag fixed32Tag(uint32_t number) { return number << 3 | 5; }
/// The other form of a repeated number.
constexpr Tag packed(Tag tag) { return bytesTag(tag >> 3); }

inline std::string_view asText(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
inline std::span<const std::byte> asBytes(std::string_view text) { return std::as_bytes(std::span(text)); }

/// Takes a number off the front of `bytes`. False if it is cut short or too long.
inline bool takeVarint(std::string_view& bytes, uint64_t& number) {
  if (!bytes.empty() && static_cast<uint8_t>(bytes[0]) < 0x80) {
    number = static_cast<uint8_t>(bytes[0]);
    bytes.remove_prefix(1);
    return true;
  }
  number = 0;
  for (size_t i = 0; i < bytes.size() && i < 10; ++i) {
    const auto byte = static_cast<uint8_t>(bytes[i]);
    number |= uint64_t{byte & 0x7fU} << 7 * i;
    if (byte < 0x80) {
      bytes.remove_prefix(i + 1);
      return true;
    }
  }
  return false;
}

/// The payloads of a field that holds one message. It may come several times, and then they are merged.
using Pieces = std::span<const std::string_view>;

/// The failure for bytes that are not in wire format.
Status damaged();

/// Steps through the fields of one message: `while (field.next()) switch (field.tag()) …`, then status().
class FieldReader {
public:
  explicit FieldReader(std::string_view message) : rest_(message) {}

  /// False at the end, and at damage.
  bool next() {
    if (rest_.empty()) return false;
    start_ = rest_.data();
    if (takeShortBytes()) return true;
    // Through a copy, so that the fields of this reader can stay in registers.
    FieldReader copy = *this;
    const bool isWhole = copy.take();
    *this = copy;
    return isWhole || fail();
  }

  Tag tag() const { return tag_; }
  int64_t integer() const { return static_cast<int64_t>(number_); }
  /// The payload of a field of any type, without its length.
  std::string_view bytes() const { return bytes_; }
  /// The field as it was written, tag and all.
  std::string_view whole() const { return {start_, rest_.data()}; }
  std::string_view rest() const { return rest_; }

  /// Visits each number of a varint field, packed or not.
  template <class Visit>
  void forEachInteger(const Visit& visit) {
    uint64_t number = 0;
    for (std::string_view numbers = bytes_; !numbers.empty(); visit(static_cast<int64_t>(number)))
      if (!takeVarint(numbers, number)) return void(fail());
  }

  Status status() const { return isDamaged_ ? damaged() : Status(); }

private:
  /// Most fields are names and nodes, whose tag is one byte, and whose length is one or two.
  bool takeShortBytes() {
    if (rest_.size() < 3) return false;
    const auto byte = [&](size_t index) -> size_t { return static_cast<uint8_t>(rest_[index]); };
    if ((byte(0) & 0x87) != bytesTag(0) || byte(0) < 8) return false;
    size_t header = 2, length = byte(1);
    if (length >= 0x80) {
      if (byte(2) >= 0x80) return false;
      length = (length & 0x7f) | byte(2) << 7;
      ++header;
    }
    if (header + length > rest_.size()) return false;
    tag_ = byte(0);
    bytes_ = {rest_.data() + header, number_ = length};
    rest_.remove_prefix(header + length);
    return true;
  }
  [[gnu::noinline]] bool take() {
    uint64_t tag = 0;
    if (!takeVarint(rest_, tag) || tag < 8 || tag > UINT32_MAX) return false;
    tag_ = static_cast<Tag>(tag);
    const char* payload = rest_.data();
    switch (tag & 7) {
    case varintTag(0):
      if (!takeVarint(rest_, number_)) return false;
      bytes_ = {payload, rest_.data()};
      return true;
    case bytesTag(0): return takeVarint(rest_, number_) && takeBytes(number_);
    case fixed32Tag(0): return takeBytes(4);
    case fixed64Tag(0): return takeBytes(8);
    case groupTag(0): return takeGroup();
    case groupEndTag(0): return isInGroup_;
    default: return false;
    }
  }
  /// No message of ONNX has a group, so it is always an unknown field, and has no bytes().
  bool takeGroup();
  bool takeBytes(uint64_t count) {
    if (count > rest_.size()) return false;
    bytes_ = {rest_.data(), count};
    rest_.remove_prefix(count);
    return true;
  }
  bool fail() {
    isDamaged_ = true;
    rest_ = {start_, start_};
    return false;
  }

  std::string_view rest_, bytes_;
  const char* start_ = nullptr;
  uint64_t number_ = 0;
  Tag tag_ = 0;
  bool isDamaged_ = false, isInGroup_ = false;
};

/// The payload of the last field with this tag, or "".
std::string_view findField(std::string_view message, Tag tag);

/// Builds a message. Large tensors are only noted, so that the message's size is known before any is read.
class FieldWriter {
public:
  /// The tensor's data belongs before byte `offset` of bytes().
  struct Gap {
    size_t offset;
    Tensor tensor;
  };

  /// Room that is never written costs nothing, so guess high.
  void reserve(size_t size);

  void integer(Tag tag, int64_t number) { field(tag, static_cast<uint64_t>(number), {}); }
  void real(Tag tag, float number);
  void string(Tag tag, std::string_view text) { field(tag, text.size(), text); }
  void stringUnlessEmpty(Tag tag, std::string_view text) {
    if (!text.empty()) string(tag, text);
  }
  /// Fields that are in wire format already.
  void fields(std::string_view encoded) { bytes_ += encoded; }
  void tensorData(Tag tag, const Tensor& tensor);

  /// A nested message, whose fields `write` adds.
  template <class Write>
  void message(Tag tag, const Write& write) {
    integer(tag, 0);
    const Mark start{bytes_.size(), gaps_.size(), size()};
    write();
    setLength(start);
  }

  /// With the gaps filled.
  uint64_t size() const { return bytes_.size() + gapBytes_; }
  std::string_view bytes() const { return bytes_.str(); }
  std::span<const Gap> gaps() const { return gaps_; }
  /// The first failure to read a small tensor.
  const Status& status() const { return status_; }

  /// The whole message, with the gaps filled.
  Result<std::string> finish() &&;

private:
  struct Mark {
    size_t offset, gapCount;
    uint64_t size;
  };

  void field(Tag tag, uint64_t number, std::string_view payload);
  void setLength(const Mark& start);

  llvm::SmallString<0> bytes_;
  std::vector<Gap> gaps_;
  uint64_t gapBytes_ = 0;
  Status status_;
};

} // namespace graft::io

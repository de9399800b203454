#include "runtime/verify/npz.h"

#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/MemoryBuffer.h>

#include <zlib.h>

namespace graft::verification {
namespace {

using llvm::StringRef;

/// A little-endian field; what lies past the end reads as zero.
uint64_t field(StringRef bytes, size_t offset, size_t size) {
  uint64_t number = 0;
  for (const char byte : llvm::reverse(bytes.substr(offset, size)))
    number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

struct ZipEntry {
  StringRef name;
  bool deflated;
  uint64_t size, storedSize, offset;
};

/// Sizes and offsets that do not fit in 32 bits are in an extra field.
void widen(ZipEntry& entry, StringRef extras) {
  for (; extras.size() >= 4; extras = extras.substr(4 + field(extras, 2, 2))) {
    if (field(extras, 0, 2) != 1) continue;
    size_t offset = 4;
    for (uint64_t* number : {&entry.size, &entry.storedSize, &entry.offset})
      if (*number == UINT32_MAX) *number = field(extras, std::exchange(offset, offset + 8), 8);
  }
}

Result<std::vector<ZipEntry>> directoryOf(StringRef zip) {
  const size_t end = zip.rfind("PK\5\6");
  if (end == StringRef::npos) return failure("", "this is not an .npz file");
  uint64_t start = field(zip, end + 16, 4);
  if (start == UINT32_MAX && end >= 20) start = field(zip.substr(field(zip, end - 12, 8)), 48, 8);

  constexpr size_t headerSize = 46;
  std::vector<ZipEntry> entries;
  for (StringRef rest = zip.substr(start); rest.starts_with("PK\1\2");) {
    const size_t nameSize = field(rest, 28, 2);
    const size_t extraSize = field(rest, 30, 2);
    entries.push_back({.name = rest.substr(headerSize, nameSize),
                       .deflated = field(rest, 10, 2) != 0,
                       .size = field(rest, 24, 4),
                       .storedSize = field(rest, 20, 4),
                       .offset = field(rest, 42, 4)});
    widen(entries.back(), rest.substr(headerSize + nameSize, extraSize));
    rest = rest.substr(headerSize + nameSize + extraSize + field(rest, 32, 2));
  }
  return entries;
}

Result<std::string> contentsOf(const ZipEntry& entry, StringRef zip) {
  constexpr uint64_t bestDeflateRatio = 1032;
  const StringRef local = zip.substr(entry.offset);
  const StringRef stored = local.substr(30 + field(local, 26, 2) + field(local, 28, 2), entry.storedSize);
  const Status damaged = failure("", "its data is damaged");
  if (stored.size() != entry.storedSize || entry.size / bestDeflateRatio > stored.size()) return damaged;
  if (!entry.deflated) return stored.str();
  if (entry.size > UINT32_MAX) return failure("", "a compressed array over 4 GB cannot be read");

  std::string contents(entry.size, '\0');
  z_stream stream{.next_in = const_cast<Bytef*>(stored.bytes_begin()),
                  .avail_in = static_cast<uInt>(stored.size()),
                  .next_out = reinterpret_cast<Bytef*>(contents.data()),
                  .avail_out = static_cast<uInt>(entry.size)};
  const bool done = inflateInit2(&stream, -MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&stream);
  if (!done || stream.avail_out != 0) return damaged;
  return contents;
}

/// What follows `key` in the Python dictionary that heads an array.
StringRef headerValue(StringRef header, StringRef key) { return header.split(key).second.ltrim("': ("); }

ElementType elementTypeOfCode(StringRef code) {
  using enum ElementType;
  static constexpr std::pair<std::string_view, ElementType> types[] = {
      {"b1", Bool},  {"i1", Int8},   {"i2", Int16},     {"i4", Int32},      {"i8", Int64},
      {"u1", UInt8}, {"u2", UInt16}, {"u4", UInt32},    {"u8", UInt64},     {"f2", Float16},
      {"f4", Float}, {"f8", Double}, {"c8", Complex64}, {"c16", Complex128}};
  for (const auto& [name, type] : types)
    if (code == StringRef(name)) return type;
  return Undefined;
}

/// Each element is `width` UTF-32 code points, padded with zeros.
Result<Tensor> decodeText(StringRef data, Tensor::Dims dims, size_t width) {
  const std::optional<uint64_t> count = Tensor::byteSizeOf(ElementType::UInt8, dims);
  if (!count || width == 0 || data.size() / 4 / width != *count)
    return failure("", "its data does not fit its shape");
  std::vector<std::string> strings(*count);
  for (size_t i = 0; i < *count; ++i) {
    const std::string element = data.substr(4 * width * i, 4 * width).str();
    if (!llvm::convertUTF32ToUTF8String(llvm::ArrayRef(element.data(), element.size()), strings[i]))
      return failure("", "its text is not Unicode");
    strings[i].erase(strings[i].find_last_not_of('\0') + 1);
  }
  return Tensor(dims, std::move(strings));
}

/// In Fortran order, the first axis varies fastest.
Result<std::string> inRowMajorOrder(StringRef data, Tensor::Dims dims) {
  if (data.empty()) return std::string();
  const uint64_t count = Tensor::byteSizeOf(ElementType::UInt8, dims).value_or(0);
  if (count == 0 || data.size() % count != 0) return failure("", "its data does not fit its shape");
  const size_t width = data.size() / count;
  std::string reordered;
  reordered.reserve(data.size());
  for (uint64_t index = 0; index < count; ++index) {
    uint64_t source = 0, rest = index;
    for (const int64_t dim : llvm::reverse(dims))
      source = source * dim + std::exchange(rest, rest / dim) % dim;
    reordered += data.substr(source * width, width);
  }
  return reordered;
}

Result<Tensor> decodeArray(StringRef npy) {
  if (!npy.starts_with("\x93NUMPY")) return failure("", "it is not a NumPy array");
  const size_t lengthSize = field(npy, 6, 1) == 1 ? 2 : 4;
  const StringRef header = npy.substr(8 + lengthSize, field(npy, 8, lengthSize));
  StringRef data = npy.substr(8 + lengthSize + header.size());

  std::vector<int64_t> dims;
  for (const StringRef dim : llvm::split(headerValue(header, "'shape").split(')').first, ','))
    if (!dim.trim().empty() && dim.trim().getAsInteger(10, dims.emplace_back()))
      return failure("", "its shape is damaged");

  std::string reordered;
  if (headerValue(header, "'fortran_order").starts_with("True")) {
    GRAFT_ASSIGN(reordered, inRowMajorOrder(data, dims));
    data = reordered;
  }

  const StringRef description = headerValue(header, "'descr").split('\'').first;
  StringRef code = description.ltrim("<|=");
  if (size_t width = 0; code.consume_front("U") && !code.getAsInteger(10, width))
    return decodeText(data, dims, width);
  const ElementType type = elementTypeOfCode(code);
  if (!isKnown(type)) return failure("", concat("its element type ", quote(description), " cannot be read"));
  if (Tensor::byteSizeOf(type, dims) != data.size()) return failure("", "its data does not fit its shape");
  return Tensor(type, dims, Bytes::copyOf(std::as_bytes(std::span(data.data(), data.size()))));
}

Result<Tensor> arrayOf(const ZipEntry& entry, StringRef zip) {
  GRAFT_ASSIGN(const std::string contents, contentsOf(entry, zip));
  return decodeArray(contents);
}

} // namespace

Result<std::vector<NamedDatum>> loadNpz(const std::string& path) {
  const auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file) return failure(path, concat("cannot read it: ", file.getError().message()));
  const StringRef zip = (*file)->getBuffer();
  const Result<std::vector<ZipEntry>> entries = directoryOf(zip);
  if (!entries) return entries.status().within(path);

  std::vector<NamedDatum> arrays;
  for (const ZipEntry& entry : *entries) {
    StringRef key = entry.name;
    key.consume_back(".npy");
    Result<Tensor> array = arrayOf(entry, zip);
    if (!array) return array.status().within(concat(path, ": array ", quote(key)));
    arrays.push_back({key.str(), *std::move(array)});
  }
  return arrays;
}

} // namespace graft::verification

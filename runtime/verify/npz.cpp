#include "runtime/verify/npz.h"

#include "runtime/onnx/libonnx.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/MemoryBuffer.h>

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

Result<std::unique_ptr<llvm::MemoryBuffer>> contentsOf(const std::string& path) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file) return failure(path, concat("cannot read it: ", file.getError().message()));
  return std::move(*file);
}

} // namespace

Result<Tensor> loadNpy(const std::string& path) {
  GRAFT_ASSIGN(const auto file, contentsOf(path));
  Result<Tensor> array = decodeArray(file->getBuffer());
  return array ? array : array.status().within(printable(path));
}

Result<std::vector<NamedDatum>> loadNpz(const std::string& path) {
  GRAFT_ASSIGN(const auto file, contentsOf(path));
  std::vector<NamedDatum> arrays;
  Status status;
  const auto read = [&](std::string_view name, std::string_view bytes, const char* damage) {
    StringRef key = name;
    key.consume_back(".npy");
    Result<Tensor> array = damage ? failure("", concat("its data is damaged: ", damage)) : decodeArray(bytes);
    if (array)
      arrays.push_back({key.str(), *std::move(array)});
    else if (status)
      status = array.status().within(concat(path, ": array ", quote(key)));
  };
  GRAFT_ASSIGN(const bool isArchive, libonnx::unzip(file->getBuffer(), read));
  if (!isArchive) return failure(path, "this is not an .npz file");
  GRAFT_TRY(status);
  return arrays;
}

} // namespace graft::verification

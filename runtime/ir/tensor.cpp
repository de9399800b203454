#include "graft/tensor.h"

#include "runtime/ir/numbers.h"
#include "runtime/support/file.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <sys/mman.h>
#include <variant>

namespace graft {
namespace {

using Strings = std::shared_ptr<const std::vector<std::string>>;
using Computation = std::shared_ptr<const DeferredBytes>;

/// Data up to this size is hashed, and compared in one go.
constexpr uint64_t smallSize = 1024;
constexpr uint64_t sampleSize = 64;
constexpr uint64_t chunkSize = uint64_t{1} << 20;

bool sameBytes(const Tensor& a, const Tensor& b, uint64_t offset, uint64_t length) {
  const Result<Bytes> left = a.read(offset, length), right = b.read(offset, length);
  return left && right && (length == 0 || std::memcmp(left->data(), right->data(), length) == 0);
}

template <class T>
void widen(const Bytes& bytes, auto& target) {
  std::ranges::copy(bytes.as<T>(), target.begin());
}

} // namespace

Bytes Bytes::make(size_t size, FunctionRef<void(std::span<std::byte>)> fill) {
  struct alignas(16) Block {
    std::byte bytes[16];
  };
  auto buffer = std::make_shared_for_overwrite<Block[]>(size / sizeof(Block) + 1);
  const std::span bytes(reinterpret_cast<std::byte*>(buffer.get()), size);
#ifdef MADV_HUGEPAGE
  // Faulting in a weight page by page takes longer than reading or computing it.
  if (constexpr size_t hugePage = size_t{2} << 20; size >= 2 * hugePage) {
    const size_t head = -reinterpret_cast<uintptr_t>(bytes.data()) % hugePage;
    madvise(bytes.data() + head, (size - head) / hugePage * hugePage, MADV_HUGEPAGE);
  }
#endif
  fill(bytes);
  return Bytes(bytes, std::move(buffer));
}

Bytes Bytes::copyOf(std::span<const std::byte> bytes) {
  return make(bytes.size(), [&](std::span<std::byte> target) { std::ranges::copy(bytes, target.begin()); });
}

struct Tensor::Body : Outline {
  using Data = std::variant<Bytes, FileRange, Computation, Strings>;

  Body(ElementType elementType, Dims shape, Data data, Notes notes = {})
      : Outline{elementType},
        sizes(shape.begin(), shape.end()),
        data(std::move(data)),
        notes(std::move(notes)) {
    dims = {sizes.data(), sizes.size()};
    // Unsigned, since the product may pass any bound on its way to a dim of 0.
    for (const int64_t dim : dims)
      elementCount *= dim;
  }
  Body(const Body&) = delete;

  llvm::SmallVector<int64_t, 4> sizes;
  Data data;
  Notes notes;
};

const Tensor::Body& Tensor::body() const { return static_cast<const Body&>(*outline_); }

Tensor::Tensor(ElementType type, Dims dims, Bytes bytes)
    : outline_(std::make_shared<Body>(type, dims, std::move(bytes))) {}
Tensor::Tensor(ElementType type, Dims dims, FileRange range)
    : outline_(std::make_shared<Body>(type, dims, std::move(range))) {}
Tensor::Tensor(ElementType type, Dims dims, Computation computation)
    : outline_(std::make_shared<Body>(type, dims, std::move(computation))) {}
Tensor::Tensor(Dims dims, std::vector<std::string> strings)
    : outline_(std::make_shared<Body>(ElementType::String, dims,
                                      std::make_shared<const std::vector<std::string>>(std::move(strings)))) {
}

Tensor Tensor::list(std::span<const int64_t> elements) {
  return of<int64_t>(std::array{static_cast<int64_t>(elements.size())}, elements);
}

std::optional<uint64_t> Tensor::byteSizeOf(ElementType type, Dims dims) {
  if (std::ranges::any_of(dims, [](int64_t dim) { return dim < 0; })) return std::nullopt;
  if (std::ranges::find(dims, 0) != dims.end()) return 0;
  int64_t count = 1, bits = 0;
  for (const int64_t dim : dims)
    if (__builtin_mul_overflow(count, dim, &count)) return std::nullopt;
  if (__builtin_mul_overflow(count, bitWidth(type), &bits)) return std::nullopt;
  return (static_cast<uint64_t>(bits) + 7) / 8;
}

const FileRange* Tensor::fileRange() const { return std::get_if<FileRange>(&body().data); }
const Notes& Tensor::notes() const { return body().notes; }

const DeferredBytes* Tensor::deferred() const {
  const auto* computation = std::get_if<Computation>(&body().data);
  return computation ? computation->get() : nullptr;
}

uint64_t Tensor::byteSize() const {
  if (const auto* bytes = std::get_if<Bytes>(&body().data)) return bytes->size();
  if (const FileRange* range = fileRange()) return range->length;
  uint64_t size = (body().elementCount * bitWidth(body().type) + 7) / 8;
  for (const std::string& text : strings())
    size += text.size();
  return size;
}

std::span<const std::string> Tensor::strings() const {
  if (const auto* strings = std::get_if<Strings>(&body().data)) return **strings;
  return {};
}

Result<Bytes> Tensor::read() const { return read(0, byteSize()); }

Result<Bytes> Tensor::read(uint64_t offset, uint64_t length) const {
  if (const auto* bytes = std::get_if<Bytes>(&body().data)) {
    const std::span<const std::byte> part = bytes->subspan(offset, length);
    const size_t alignment = std::clamp(bitWidth(body().type) / 8, 1U, 8U);
    const bool isAligned = (reinterpret_cast<uintptr_t>(part.data()) & (alignment - 1)) == 0;
    return isAligned ? bytes->slice(offset, length) : Bytes::copyOf(part);
  }
  if (const FileRange* range = fileRange()) {
    Status status;
    Bytes bytes = Bytes::make(length, [&](std::span<std::byte> target) {
      status = range->file->read(range->offset + offset, target);
    });
    GRAFT_TRY(status);
    return bytes;
  }
  if (const auto* computation = std::get_if<Computation>(&body().data)) {
    GRAFT_ASSIGN(const Bytes bytes, (*computation)->compute());
    return bytes.slice(offset, length);
  }
  return failure("", "a tensor of strings has no raw data");
}

std::optional<std::vector<int64_t>> Tensor::toInts() const {
  const ElementType type = elementType();
  if (!isInteger(type) && type != ElementType::Bool) return std::nullopt;
  const Result<Bytes> bytes = read();
  if (!bytes) return std::nullopt;
  std::vector<int64_t> numbers(elementCount());
  if (type == ElementType::Int64) {
    widen<int64_t>(*bytes, numbers);
    return numbers;
  }
  for (size_t index = 0; index < numbers.size(); ++index) {
    numbers[index] = decodeInteger(type, loadBits(type, bytes->data(), index));
    if (type == ElementType::UInt64 && numbers[index] < 0) return std::nullopt;
  }
  return numbers;
}

std::optional<std::vector<double>> Tensor::toDoubles() const {
  const ElementType type = elementType();
  if (!isFloat(type) && !isInteger(type) && type != ElementType::Bool) return std::nullopt;
  const Result<Bytes> bytes = read();
  if (!bytes) return std::nullopt;
  std::vector<double> numbers(elementCount());
  if (type == ElementType::Float) {
    widen<float>(*bytes, numbers);
  } else if (type == ElementType::UInt64) {
    widen<uint64_t>(*bytes, numbers);
  } else {
    for (size_t index = 0; index < numbers.size(); ++index) {
      const uint64_t bits = loadBits(type, bytes->data(), index);
      numbers[index] =
          isFloat(type) ? decodeFloat(type, bits) : static_cast<double>(decodeInteger(type, bits));
    }
  }
  return numbers;
}

Tensor Tensor::reshaped(Dims dims) const {
  Tensor result;
  result.outline_ = std::make_shared<Body>(body().type, dims, body().data);
  return result;
}

Tensor Tensor::withNotes(Notes notes) const {
  if (notes.empty() && body().notes.empty()) return *this;
  Tensor result;
  result.outline_ = std::make_shared<Body>(body().type, dims(), body().data, std::move(notes));
  return result;
}

bool operator==(const Tensor& a, const Tensor& b) {
  if (a.outline_ == b.outline_) return true;
  if (!a || !b || a.elementType() != b.elementType() || a.body().sizes != b.body().sizes) return false;
  if (a.elementType() == ElementType::String) return std::ranges::equal(a.strings(), b.strings());
  const uint64_t size = a.byteSize();
  if (size != b.byteSize()) return false;
  // A part of deferred data costs as much as the whole.
  if (size <= smallSize || a.isDeferred() || b.isDeferred()) return sameBytes(a, b, 0, size);

  for (const uint64_t offset : {size / 2 / sampleSize * sampleSize, size - sampleSize})
    if (!sameBytes(a, b, offset, sampleSize)) return false;
  for (uint64_t offset = 0; offset < size; offset += chunkSize)
    if (!sameBytes(a, b, offset, std::min(chunkSize, size - offset))) return false;
  return true;
}

uint64_t Tensor::hash() const {
  llvm::hash_code code = llvm::hash_combine(body().type, llvm::hash_combine_range(dims()));
  if (elementType() == ElementType::String)
    return llvm::hash_combine(code, llvm::hash_combine_range(strings()));
  if (byteSize() > smallSize) return code;
  if (const Result<Bytes> bytes = read())
    code = llvm::hash_combine(code,
                              llvm::xxh3_64bits(llvm::ArrayRef(bytes->as<uint8_t>().data(), bytes->size())));
  return code;
}

} // namespace graft

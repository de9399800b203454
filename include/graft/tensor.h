#pragma once

#include "graft/element_type.h"
#include "graft/function_ref.h"
#include "graft/notes.h"
#include "graft/result.h"

#include <cstddef>
#include <span>

namespace graft {

class File;

/// Bytes, and whatever keeps them alive.
class Bytes : public std::span<const std::byte> {
public:
  Bytes() = default;
  /// Without an owner the bytes are borrowed, and must outlive every tensor made from them.
  explicit Bytes(std::span<const std::byte> bytes, std::shared_ptr<const void> owner = nullptr)
      : span(bytes), owner_(std::move(owner)) {}

  /// A new buffer, aligned for every element type, that `fill` writes in full.
  static Bytes make(size_t size, FunctionRef<void(std::span<std::byte>)> fill);
  static Bytes copyOf(std::span<const std::byte> bytes);

  Bytes slice(size_t offset, size_t length) const { return Bytes(subspan(offset, length), owner_); }

  /// The bytes must be aligned for T, as those from Tensor::read() are.
  template <class T>
  std::span<const T> as() const {
    return {reinterpret_cast<const T*>(data()), size() / sizeof(T)};
  }

private:
  std::shared_ptr<const void> owner_;
};

struct FileRange {
  std::shared_ptr<const File> file;
  uint64_t offset = 0;
  uint64_t length = 0;
};

/// Computes a tensor's bytes when someone needs them. It is pure, and may run more than once.
class DeferredBytes {
public:
  virtual ~DeferredBytes() = default;
  virtual Result<Bytes> compute() const = 0;
};

/// An immutable tensor; copies share it. Its numbers are laid out as TensorProto's raw_data, and stay where
/// they are (in memory, in a file, or not yet computed) until they are read.
class Tensor {
public:
  using Dims = std::span<const int64_t>;

  /// No tensor. It converts to false, and nothing else may be asked of it.
  Tensor() = default;
  /// The data must have the size that byteSizeOf() gives.
  Tensor(ElementType type, Dims dims, Bytes bytes);
  Tensor(ElementType type, Dims dims, FileRange range);
  Tensor(ElementType type, Dims dims, std::shared_ptr<const DeferredBytes> computation);
  Tensor(Dims dims, std::vector<std::string> strings);

  template <class T>
  static Tensor of(Dims dims, std::span<const T> elements) {
    return {elementTypeOf<T>, dims, Bytes::copyOf(std::as_bytes(elements))};
  }
  template <class T>
  static Tensor scalar(T element) {
    return of<T>({}, {&element, 1});
  }
  /// An int64 tensor of rank 1.
  static Tensor list(std::span<const int64_t> elements);

  /// Nothing if a dim is negative or the size overflows. Strings take no bytes.
  static std::optional<uint64_t> byteSizeOf(ElementType type, Dims dims);

  explicit operator bool() const { return outline_ != nullptr; }
  ElementType elementType() const { return outline_->type; }
  Dims dims() const { return outline_->dims; }
  size_t rank() const { return dims().size(); }
  int64_t elementCount() const { return static_cast<int64_t>(outline_->elementCount); }
  /// Of the raw data, or of all the strings.
  uint64_t byteSize() const;

  /// The raw data, aligned for its element type. Large data from a file or a computation is not kept, so
  /// hold on to the result rather than ask twice.
  Result<Bytes> read() const;
  /// Part of the raw data. From a file, only that part is read.
  Result<Bytes> read(uint64_t offset, uint64_t length) const;
  std::span<const std::string> strings() const;

  /// The elements of an integer or bool tensor. Nothing for other types, for a uint64 past int64, or if the
  /// data cannot be read.
  std::optional<std::vector<int64_t>> toInts() const;
  /// The elements of any real tensor; large integers are rounded.
  std::optional<std::vector<double>> toDoubles() const;

  /// Where the data lies, if it is a plain range of a file.
  const FileRange* fileRange() const;
  /// The computation, if the data is deferred.
  const DeferredBytes* deferred() const;
  bool isDeferred() const { return deferred() != nullptr; }

  /// The same data, shared, under other dims with the same product.
  Tensor reshaped(Dims dims) const;

  /// Of a tensor that is an attribute; an initializer's are its Value's.
  const Notes& notes() const;
  Tensor withNotes(Notes notes) const;

  /// Same type, dims and bits, so 0.0 is not -0.0. Large tensors are compared by a sample first. Data that
  /// cannot be read equals only itself.
  friend bool operator==(const Tensor& a, const Tensor& b);
  /// Equal for equal tensors. Of large data it covers type and dims alone, and reads nothing.
  uint64_t hash() const;

private:
  /// The part of a Body that passes ask for all the time.
  struct Outline {
    ElementType type;
    uint64_t elementCount = 1;
    Dims dims;
  };
  struct Body;
  const Body& body() const;

  std::shared_ptr<const Outline> outline_;
};

struct SparseTensor {
  Tensor values;
  Tensor indices;
  std::vector<int64_t> dims;

  friend bool operator==(const SparseTensor&, const SparseTensor&) = default;
};

} // namespace graft

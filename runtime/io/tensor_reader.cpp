#include "runtime/io/tensor_reader.h"

#include "runtime/io/declarations.h"
#include "runtime/io/fields.h"
#include "runtime/io/file_contents.h"
#include "runtime/io/limits.h"
#include "runtime/io/messages.h"
#include "runtime/ir/numbers.h"
#include "runtime/support/file.h"
#include "runtime/support/text.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/MathExtras.h>

#include <charconv>

namespace graft::io {
namespace {

namespace tags = fields::tensor;

/// Of a model in memory, a tensor up to this size is copied: then it is aligned, and lets the model's bytes
/// go.
constexpr uint64_t copiedTensorBytes = 16384;

/// The field that holds a type's elements when raw_data does not.
Tag listTagOf(ElementType type) {
  switch (type) {
  case ElementType::Float:
  case ElementType::Complex64: return tags::floatData;
  case ElementType::Double:
  case ElementType::Complex128: return tags::doubleData;
  case ElementType::Int64: return tags::int64Data;
  case ElementType::UInt32:
  case ElementType::UInt64: return tags::uint64Data;
  case ElementType::String: return tags::stringData;
  default: return tags::int32Data;
  }
}

Result<uint64_t> parseCount(std::string_view key, std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end())
    return failure("", concat("the ", key, " of its external data is ", quote(text),
                              ", which is not a number of bytes"));
  return number;
}

class TensorReader {
public:
  TensorReader(std::string_view message, Source& source) : message_(message), source_(source) {}

  Result<Tensor> read(std::string_view* name) {
    NotesReader notes({tags::docString, tags::metadataProps});
    GRAFT_TRY(readFields(notes, name));
    GRAFT_ASSIGN(Tensor tensor, readData());
    if (Notes found = notes.finish(); !found.empty()) return tensor.withNotes(std::move(found));
    return tensor;
  }

private:
  Status readFields(NotesReader& notes, std::string_view* name) {
    FieldReader field(message_);
    while (field.next()) {
      switch (field.tag()) {
      case tags::dims:
      case packed(tags::dims):
        field.forEachInteger([&](int64_t dim) {
          if (dims_.size() <= maxRank) dims_.push_back(dim);
        });
        break;
      case tags::dataType: type_ = static_cast<ElementType>(field.integer()); break;
      case tags::rawData: raw_ = field.bytes(); break;
      case tags::dataLocation: isExternal_ = field.integer() == tags::external; break;
      case tags::externalData: readExternalEntry(field.bytes()); break;
      case tags::name:
        if (name)
          *name = field.bytes();
        else if (!field.bytes().empty())
          notes.add(field);
        break;
      case tags::floatData:
      case packed(tags::floatData):
      case tags::doubleData:
      case packed(tags::doubleData):
      case tags::int32Data:
      case packed(tags::int32Data):
      case tags::int64Data:
      case packed(tags::int64Data):
      case tags::uint64Data:
      case packed(tags::uint64Data):
      case tags::stringData:
        list_ = field.bytes();
        listTag_ = field.tag();
        ++listFields_;
        break;
      default: notes.add(field);
      }
    }
    return field.status();
  }

  void readExternalEntry(std::string_view entry) {
    const std::string_view key = findField(entry, fields::entry::key),
                           value = findField(entry, fields::entry::value);
    if (key == "location") location_ = value;
    if (key == "offset") offset_ = value;
    if (key == "length") length_ = value;
  }

  Result<Tensor> readData() {
    if (dims_.size() > maxRank) return tooManyDims();
    const std::optional<uint64_t> size = Tensor::byteSizeOf(type_, dims_);
    if (!size) return failure("", concat("its dims [", join(dims_, ","), "] are negative or too large"));
    GRAFT_ASSIGN(size_, isKnown(type_) ? Result<uint64_t>(*size) : statedSize());

    if (type_ == ElementType::String) return readStrings();
    if (isExternal_) return readExternal();
    if (raw_ && (!raw_->empty() || listFields_ == 0)) return fromRaw(*raw_);
    // Packed floats lie as raw data does.
    const Tag tag = listTagOf(type_);
    const bool isReal = tag == tags::floatData || tag == tags::doubleData;
    if (isReal && listFields_ == 1 && listTag_ == packed(tag)) return fromRaw(list_);
    GRAFT_ASSIGN(const std::string data, gatherList(tag, isReal));
    if (bitWidth(type_) == 6) return packSixBits(data);
    if (data.size() != size_) return wrongSize(data.size());
    return Tensor(type_, dims_, Bytes::copyOf(asBytes(data)));
  }

  /// Unlike the other types that are narrower than a byte, these are listed one element to a number.
  Result<Tensor> packSixBits(std::string_view codes) const {
    if (Tensor::byteSizeOf(ElementType::UInt8, dims_) != codes.size())
      return failure("", concat(typeText(), " does not fit its ", counted(codes.size(), "element")));
    for (const unsigned char code : codes)
      if (!llvm::isUIntN(6, code)) return failure("", concat(int{code}, " does not fit ", nameOf(type_)));
    return Tensor(type_, dims_, Bytes::make(size_, [&](std::span<std::byte> raw) {
                    std::ranges::fill(raw, std::byte{});
                    for (size_t index = 0; index < codes.size(); ++index)
                      storeBits(type_, raw.data(), index, codes[index]);
                  }));
  }

  /// Raw data of a type that is newer than Graft passes through.
  Result<uint64_t> statedSize() const {
    if (type_ > ElementType::Undefined && isExternal_ && length_) return parseCount("length", *length_);
    if (type_ > ElementType::Undefined && !isExternal_ && raw_ && listFields_ == 0) return raw_->size();
    return failure("", concat("its element type ", static_cast<int>(type_), " is not known"));
  }

  std::string typeText() const { return concat(nameOf(type_), '[', join(dims_, ","), ']'); }

  Status wrongSize(uint64_t actual) const {
    return failure("", concat(typeText(), " takes ", counted(size_, "byte"), ", but its data has ", actual));
  }

  Result<Tensor> fromRaw(std::string_view data) const {
    if (data.size() != size_) return wrongSize(data.size());
    // A message that was merged from pieces lies outside the source's bytes.
    const uint64_t offset =
        reinterpret_cast<uintptr_t>(data.data()) - reinterpret_cast<uintptr_t>(source_.bytes.data());
    if (size_ <= (source_.file ? smallTensorBytes : copiedTensorBytes) || offset >= source_.bytes.size())
      return Tensor(type_, dims_, Bytes::copyOf(asBytes(data)));
    source_.skip(size_);
    if (source_.file) return Tensor(type_, dims_, FileRange{source_.file, offset, size_});
    return Tensor(type_, dims_, source_.bytes.slice(offset, size_));
  }

  /// Elements narrower than a byte come packed, a byte to each number.
  Result<std::string> gatherList(Tag tag, bool isReal) const {
    const unsigned bits = std::max(bitWidth(type_), 8U);
    std::string data;
    std::optional<int64_t> misfit;
    FieldReader field(message_);
    while (field.next()) {
      if (field.tag() != tag && field.tag() != packed(tag)) continue;
      if (isReal) {
        data += field.bytes();
        continue;
      }
      field.forEachInteger([&](int64_t number) {
        if (tag == tags::int32Data) number = static_cast<int32_t>(number);
        if (!llvm::isIntN(bits, number) && !llvm::isUIntN(bits, number)) misfit = number;
        data.append(reinterpret_cast<const char*>(&number), bits / 8);
      });
    }
    GRAFT_TRY(field.status());
    if (misfit) return failure("", concat(*misfit, " does not fit ", nameOf(type_)));
    return data;
  }

  Result<Tensor> readStrings() const {
    if (isExternal_ || (raw_ && !raw_->empty())) return failure("", "strings cannot be raw or external data");
    std::vector<std::string> strings;
    for (FieldReader field(message_); field.next();)
      if (field.tag() == tags::stringData) strings.emplace_back(field.bytes());
    if (Tensor::byteSizeOf(ElementType::UInt8, dims_) != strings.size())
      return failure("", concat(typeText(), " does not fit its ", counted(strings.size(), "string")));
    return Tensor(dims_, std::move(strings));
  }

  Result<Tensor> readExternal() const {
    if (location_.starts_with('#') && !source_.weights.empty()) return fromWeights();
    GRAFT_ASSIGN(const uint64_t offset, parseCount("offset", offset_));
    if (length_) {
      GRAFT_ASSIGN(const uint64_t length, parseCount("length", *length_));
      if (length != size_) return wrongSize(length);
    }
    GRAFT_ASSIGN(const DataFolder::DataFile* data, source_.folder.open(location_));
    const File& file = *data->file;
    if (offset > file.size() || size_ > file.size() - offset)
      return failure("", concat("its ", counted(size_, "byte"), " at offset ", offset,
                                " run past the end of ", quote(file.path()), ", which has ", file.size()));

    if (data->contents) return Tensor(type_, dims_, data->contents->slice(offset, size_));
    if (size_ > smallTensorBytes) return Tensor(type_, dims_, FileRange{data->file, offset, size_});
    GRAFT_ASSIGN(Bytes bytes, readFile(file, offset, size_));
    return Tensor(type_, dims_, std::move(bytes));
  }

  Result<Tensor> fromWeights() const {
    const Result<uint64_t> index = parseCount("location", location_.substr(1));
    if (!index || *index >= source_.weights.size())
      return failure("", concat("no weight was given for its location ", quote(location_)));
    const Bytes& data = source_.weights[*index];
    if (data.size() != size_) return wrongSize(data.size());
    return Tensor(type_, dims_, data);
  }

  std::string_view message_;
  Source& source_;
  ElementType type_ = ElementType::Undefined;
  llvm::SmallVector<int64_t, 8> dims_;
  uint64_t size_ = 0;
  std::optional<std::string_view> raw_;
  /// The last of the fields that list elements, and how many there are.
  std::string_view list_;
  Tag listTag_ = 0;
  size_t listFields_ = 0;
  bool isExternal_ = false;
  std::string_view location_, offset_ = "0";
  std::optional<std::string_view> length_;
};

} // namespace

void Source::skip(uint64_t count) {
  constexpr uint64_t interval = uint64_t{16} << 20;
  skipped += count;
  if (!file || skipped < interval) return;
  releasePages(bytes);
  skipped = 0;
}

Result<std::string_view> Source::merge(Pieces pieces) {
  if (pieces.size() == 1) return pieces.front();
  std::string& whole = merged.emplace_front();
  for (const std::string_view piece : pieces) {
    FieldReader field(piece);
    while (field.next())
      whole += field.whole();
    GRAFT_TRY(field.status());
  }
  return std::string_view(whole);
}

Result<Tensor> readTensor(std::string_view message, Source& source, std::string_view* name) {
  Result<Tensor> tensor = TensorReader(message, source).read(name);
  if (tensor || !name) return tensor;
  return tensor.status().within("tensor " + quote(*name));
}

Result<SparseTensor> readSparseTensor(std::string_view message, Source& source, std::string_view* name) {
  SparseTensor sparse;
  llvm::SmallVector<std::string_view, 1> values, indices;
  FieldReader field(message);
  while (field.next()) {
    if (field.tag() == fields::sparse::values) values.push_back(field.bytes());
    if (field.tag() == fields::sparse::indices) indices.push_back(field.bytes());
    if (field.tag() == fields::sparse::dims || field.tag() == packed(fields::sparse::dims))
      field.forEachInteger([&](int64_t dim) { sparse.dims.push_back(dim); });
  }
  GRAFT_TRY(field.status());
  if (values.empty()) return failure("", "a sparse tensor has no values");
  GRAFT_ASSIGN(const std::string_view valuesMessage, source.merge(values));
  GRAFT_ASSIGN(sparse.values, readTensor(valuesMessage, source, name));
  if (!indices.empty()) {
    GRAFT_ASSIGN(const std::string_view indicesMessage, source.merge(indices));
    GRAFT_ASSIGN(sparse.indices, readTensor(indicesMessage, source));
  }
  if (sparse.dims.size() > maxRank) return tooManyDims();
  if (!Tensor::byteSizeOf(sparse.values.elementType(), sparse.dims))
    return failure("", "a sparse tensor's dims are negative or too large");
  if (!sparse.indices) {
    if (sparse.values.elementCount() != 0) return failure("", "a sparse tensor has values but no indices");
    sparse.indices = Tensor::list({});
  }
  return sparse;
}

Result<NamedTensor> decodeTensor(const Bytes& bytes) {
  Source source{bytes};
  std::string_view name;
  GRAFT_ASSIGN(Tensor tensor, readTensor(asText(bytes), source, &name));
  return NamedTensor{std::string(name), std::move(tensor)};
}

Result<NamedTensor> loadTensor(const std::string& path) {
  GRAFT_ASSIGN(const std::shared_ptr<const File> file, File::open(path));
  GRAFT_ASSIGN(const Bytes bytes, mapFile(*file));
  Source source{bytes, file, DataFolder::of(path)};
  std::string_view name;
  Result<Tensor> tensor = readTensor(asText(bytes), source, &name);
  if (!tensor) return tensor.status().within(printable(path));
  return NamedTensor{std::string(name), *std::move(tensor)};
}

} // namespace graft::io

#include "runtime/io/text_writer.h"

#include "runtime/io/limits.h"
#include "runtime/ir/numbers.h"
#include "runtime/support/text.h"

#include <llvm/ADT/StringExtras.h>

#include <charconv>
#include <cmath>
#include <cstring>

namespace graft::io {

bool isIdentifier(std::string_view name) {
  return !name.empty() && !llvm::isDigit(name.front()) &&
         llvm::all_of(name, [](char each) { return llvm::isAlnum(each) || each == '_'; });
}

bool isTypeKeyword(std::string_view name) {
  return elementTypeNamed(name) || name == "seq" || name == "map" || name == "optional" ||
         name == "sparse_tensor";
}

void TextWriter::refuse(std::string_view what) {
  if (status_)
    status_ = failure("", concat("ONNX's text syntax cannot carry ", what, "; save the model as .onnx"));
}

void TextWriter::locate(FunctionRef<std::string()> place) {
  if (!status_ && status_.error().place.empty()) status_ = failure(place(), status_.error().message);
}

Result<std::string> TextWriter::finish() && {
  GRAFT_TRY(status_);
  return std::move(text_);
}

// A backslash only means that the next byte is taken as it is, so there is no way to spell one in ASCII. A
// carriage return gets one so that it is not taken for the end of a line.
void TextWriter::string(std::string_view text) {
  if (text.find('\0') != std::string_view::npos)
    refuse(concat("the zero byte in ", quote(text.substr(0, 80))));
  text_ += '"';
  for (const char each : text) {
    if (each == '"' || each == '\\' || each == '\r') text_ += '\\';
    text_ += each;
  }
  text_ += '"';
}

void TextWriter::name(std::string_view name) {
  if (isIdentifier(name))
    text_ += name;
  else
    string(name);
}

void TextWriter::integer(int64_t number) { text_ += detail::TextPiece(number).text(); }

template <class Real>
void TextWriter::shortest(Real number) {
  if (std::isnan(number)) {
    const Real plain = std::copysign(std::numeric_limits<Real>::quiet_NaN(), number);
    if (std::bit_cast<std::array<char, sizeof(Real)>>(plain) !=
        std::bit_cast<std::array<char, sizeof(Real)>>(number))
      refuse("a NaN with a payload");
  }
  // The parser takes an inexact result below the normal range for an error, so such numbers get all their
  // digits.
  const bool isTiny = number != 0 && std::abs(number) <= std::numeric_limits<Real>::min();
  char digits[800];
  const auto written = isTiny
                           ? std::to_chars(digits, std::end(digits), number, std::chars_format::general, 780)
                           : std::to_chars(digits, std::end(digits), number);
  text_.append(digits, written.ptr);
}

void TextWriter::real(float number) {
  const size_t start = text_.size();
  shortest(number);
  if (text_.find_first_not_of("-0123456789", start) == std::string::npos) text_ += ".0";
}

void TextWriter::elementType(ElementType type) {
  if (!isKnown(type)) refuse(concat("the element type ", static_cast<int>(type)));
  // libonnx's parser is older than these.
  if (bitWidth(type) == 6) refuse(concat("the element type ", nameOf(type)));
  text_ += nameOf(type);
}

void TextWriter::shape(const std::optional<DeclaredShape>& dims) {
  if (dims && dims->empty()) return;
  text_ += '[';
  for (size_t axis = 0; dims && axis < dims->size(); ++axis) {
    if (axis != 0) text_ += ',';
    if (const DeclaredDim& dim = (*dims)[axis]; dim.size)
      integer(*dim.size);
    else if (dim.name.empty())
      text_ += '?';
    else
      name(dim.name);
  }
  text_ += ']';
}

void TextWriter::type(const Type& type) {
  using Kind = Type::Kind;
  if (type.kind == Kind::Opaque) return refuse("an opaque type");
  if (type.kind == Kind::Unspecified || !type.otherFields.empty())
    return refuse("a type that it does not know");
  if (type.kind == Kind::Tensor || type.kind == Kind::SparseTensor) {
    text_ += type.isTensor() ? "" : "sparse_tensor(";
    elementType(type.elementType);
    shape(type.shape);
    text_ += type.isTensor() ? "" : ")";
    return;
  }
  if (!type.contained) return refuse("a container of no type");
  text_ += type.kind == Kind::Sequence ? "seq(" : type.kind == Kind::Map ? "map(" : "optional(";
  if (type.kind == Kind::Map) {
    elementType(type.elementType);
    text_ += ", ";
  }
  this->type(*type.contained);
  text_ += ')';
}

void TextWriter::typeOf(const Tensor& tensor) {
  elementType(tensor.elementType());
  if (tensor.rank() != 0) text_ += concat('[', join(tensor.dims(), ","), ']');
}

template <class Real>
void TextWriter::reals(const Bytes& data) {
  llvm::ListSeparator separator;
  for (const Real number : data.as<Real>()) {
    text_ += llvm::StringRef(separator);
    shortest(number);
  }
}

// Small floats are written as their bits, and elements narrower than a byte as the bytes that they share.
void TextWriter::integers(ElementType type, const Bytes& data) {
  if (bitWidth(type) < 8) type = ElementType::UInt8;
  const size_t count = data.size() / (bitWidth(type) / 8);
  for (size_t index = 0; index < count; ++index) {
    if (index != 0) text_ += ", ";
    const uint64_t bits = loadBits(type, data.data(), index);
    if (isSignedInteger(type))
      integer(decodeInteger(type, bits));
    else
      text_ += detail::TextPiece(bits).text();
  }
}

void TextWriter::elements(const Tensor& tensor) {
  if (text_.size() + tensor.byteSize() > maxMessageBytes) refuse("more than 2 GB");
  if (failed()) return;
  text_ += '{';
  if (const ElementType type = tensor.elementType(); type == ElementType::String) {
    llvm::ListSeparator separator;
    for (const std::string& text : tensor.strings()) {
      text_ += llvm::StringRef(separator);
      string(text);
    }
  } else if (const Result<Bytes> data = tensor.read(); !data) {
    status_ = data.status();
  } else if (type == ElementType::Float || type == ElementType::Complex64) {
    reals<float>(*data);
  } else if (type == ElementType::Double || type == ElementType::Complex128) {
    reals<double>(*data);
  } else {
    integers(type, *data);
  }
  text_ += '}';
}

} // namespace graft::io

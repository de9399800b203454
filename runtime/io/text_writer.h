#pragma once

#include "graft/tensor.h"
#include "graft/type.h"

namespace graft::io {

bool isIdentifier(std::string_view name);
/// Whether the parser would take it for the start of a type.
bool isTypeKeyword(std::string_view name);

/// The tokens of ONNX's text syntax, each written so that libonnx's parser reads back exactly what it was.
class TextWriter {
public:
  TextWriter& operator<<(std::string_view text) {
    text_ += text;
    return *this;
  }

  void string(std::string_view text);
  /// In quotes if it needs them.
  void name(std::string_view name);
  void integer(int64_t number);
  /// Never looks like an integer, as an attribute must not.
  void real(float number);
  void type(const Type& type);
  /// "float[2,3]"
  void typeOf(const Tensor& tensor);
  /// "{1, 2.5}"
  void elements(const Tensor& tensor);

  /// Notes that the syntax cannot carry `what`. The first failure is kept.
  void refuse(std::string_view what);
  /// Gives a failure its place, unless it has one.
  void locate(FunctionRef<std::string()> place);
  bool failed() const { return !status_; }

  Result<std::string> finish() &&;

private:
  template <class Real>
  void shortest(Real number);
  template <class Real>
  void reals(const Bytes& data);
  void integers(ElementType type, const Bytes& data);
  void elementType(ElementType type);
  void shape(const std::optional<DeclaredShape>& dims);

  std::string text_;
  Status status_;
};

} // namespace graft::io

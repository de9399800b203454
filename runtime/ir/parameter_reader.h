#pragma once

#include "graft/attribute.h"

namespace graft {

/// Reads an operator's parameters by name, wherever its version keeps them: `axes` is an attribute in some
/// opsets and an input in others. Shape functions, kernels and axis maps all read through it.
class ParameterReader {
public:
  /// `schema` is null for an operator that ONNX does not define.
  explicit ParameterReader(const OpSchema* schema) : schema_(schema) {}

  Op op() const { return schema_ ? schema_->op : Op::Unknown; }
  /// The opset that introduced this form of the operator.
  int version() const { return schema_ ? schema_->sinceVersion : 0; }

  /// Whether the input at this position is given.
  virtual bool has(size_t position) const = 0;
  virtual const Attribute* attribute(std::string_view name) const = 0;

  // The attribute, else its schema's default, else `otherwise`.
  int64_t integer(std::string_view name, int64_t otherwise = 0) const;
  float real(std::string_view name, float otherwise = 0) const;
  std::string_view text(std::string_view name, std::string_view otherwise = {}) const;
  /// Empty if the attribute is absent.
  std::span<const int64_t> integers(std::string_view name) const;

  /// The position of the input of this name, if this version has one and it is given.
  std::optional<size_t> inputNamed(std::string_view name) const;
  /// Whether the parameter is given, as an attribute or as an input.
  bool gives(std::string_view name) const { return attribute(name) || inputNamed(name); }

protected:
  ~ParameterReader() = default;

private:
  const OpSchema* schema_;
};

} // namespace graft

// An operator's parameters, and where each one lives in the operator's other versions.
#pragma once

#include "graft/schema.h"

#include <optional>

namespace graft {

/// An input or attribute of a schema: inputs are numbered first, then attributes.
using ParameterIndex = unsigned;

unsigned parameterCount(const OpSchema& schema);
std::string_view parameterName(const OpSchema& schema, ParameterIndex parameter);
std::optional<ParameterIndex> findParameter(const OpSchema& schema, std::string_view name);

/// The parameter's schema, or null if it is of the other kind.
const OperandSchema* asInput(const OpSchema& schema, ParameterIndex parameter);
const AttributeSchema* asAttribute(const OpSchema& schema, ParameterIndex parameter);

/// How a node of one version says what a parameter of another version says.
struct ParameterSite {
  enum class Kind : uint8_t {
    /// It has no way to: the parameter is absent, or has its default.
    Missing,
    Input,
    Attribute,
    /// Through its number of outputs: `num_outputs`, `training_mode`.
    OutputCount,
  };
  Kind kind = Kind::Missing;
  /// Into the inputs or the attributes.
  unsigned index = 0;
};

/// Where `actual` keeps `parameter` of `written`. Both are versions of one operator, in either order.
ParameterSite locateParameter(const OpSchema& written, ParameterIndex parameter, const OpSchema& actual);

/// A default that only the specification's prose gives. These count for rules, and no others.
enum class ProseDefault : uint8_t {
  None,
  /// `perm`.
  ReversedAxes,
  /// `strides` and `dilations`.
  OnePerSpatialAxis,
  /// `pads`, unless `auto_pad` is set.
  NoSpatialPadding,
  /// A convolution's `kernel_shape`.
  SpatialDimsOfWeight,
  /// Slice's `axes`.
  AxisPerStart,
  /// Slice's `steps`.
  OnePerStart,
  /// Pad's `constant_value`.
  ZeroOfDataType,
  /// Pad's `axes`.
  AllAxes,
  /// Dropout's `ratio`.
  Half,
  /// Dropout's `training_mode`.
  False,
};

ProseDefault proseDefault(const OpSchema& schema, ParameterIndex parameter);

/// Whether the schema or its prose gives the parameter a default.
bool hasDefault(const OpSchema& schema, ParameterIndex parameter);

// Forms that exporters write, and that mean the same as the usual one.

/// Whether a constant of one element means the same there at rank 0 and at rank 1: Clip's bounds, `axes`.
bool ignoresRankOfOneElement(const OpSchema& schema, ParameterIndex parameter);
/// ConstantOfShape's `value`, which is a float 0 if it is absent. hasDefault() does not count that, so a
/// pattern can still tell with `?` or `none`.
bool defaultsToZeroTensor(const OpSchema& schema, ParameterIndex parameter);
/// `noop_with_empty_axes`.
bool mattersOnlyWithoutAxes(const OpSchema& schema, ParameterIndex parameter);

} // namespace graft

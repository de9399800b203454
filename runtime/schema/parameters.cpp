#include "runtime/schema/parameters.h"

#include "runtime/schema/traits.h"

namespace graft {
namespace {

/// Two names of one parameter. One that moved between attribute and input under the same name needs no row.
struct Renaming {
  Op op;
  std::string_view older, newer;
};

constexpr Renaming renamings[] = {
    {Op::BatchNormalization, "mean", "input_mean"},
    {Op::BatchNormalization, "var", "input_var"},
    {Op::Pad, "value", "constant_value"},
    {Op::Scan, "directions", "scan_input_directions"},
    {Op::TopK, "k", "K"},
};

struct NamedParameter {
  Op op;
  std::string_view name;
};

/// What older versions said through their number of outputs.
constexpr NamedParameter countedParameters[] = {
    {Op::BatchNormalization, "training_mode"},
    {Op::Split, "num_outputs"},
};

/// Parameters that hold one number or a list of axes, and whose own rank does not show in the result.
constexpr NamedParameter ranklessParameters[] = {
    {Op::Clip, "max"},
    {Op::Clip, "min"},
    {Op::ConstantOfShape, "value"},
    {Op::CumSum, "axis"},
    {Op::DequantizeLinear, "x_scale"},
    {Op::DequantizeLinear, "x_zero_point"},
    {Op::Dropout, "ratio"},
    {Op::Dropout, "training_mode"},
    {Op::OneHot, "depth"},
    {Op::Pad, "constant_value"},
    {Op::QuantizeLinear, "y_scale"},
    {Op::QuantizeLinear, "y_zero_point"},
    {Op::Range, "delta"},
    {Op::Range, "limit"},
    {Op::Range, "start"},
    {Op::Squeeze, "axes"},
    {Op::TopK, "K"},
    {Op::Trilu, "k"},
    {Op::Unsqueeze, "axes"},
};

struct ProseDefaultRow {
  Op op;
  std::string_view name;
  ProseDefault value;
};

constexpr ProseDefaultRow proseDefaults[] = {
    {Op::Dropout, "ratio", ProseDefault::Half},
    {Op::Dropout, "training_mode", ProseDefault::False},
    {Op::Pad, "axes", ProseDefault::AllAxes},
    {Op::Pad, "constant_value", ProseDefault::ZeroOfDataType},
    {Op::Slice, "axes", ProseDefault::AxisPerStart},
    {Op::Slice, "steps", ProseDefault::OnePerStart},
    {Op::Transpose, "perm", ProseDefault::ReversedAxes},
};

ParameterSite siteOf(const OpSchema& schema, ParameterIndex parameter) {
  if (parameter < schema.inputs.size()) return {ParameterSite::Kind::Input, parameter};
  return {ParameterSite::Kind::Attribute, static_cast<unsigned>(parameter - schema.inputs.size())};
}

} // namespace

unsigned parameterCount(const OpSchema& schema) { return schema.inputs.size() + schema.attributes.size(); }

const OperandSchema* asInput(const OpSchema& schema, ParameterIndex parameter) {
  return parameter < schema.inputs.size() ? &schema.inputs[parameter] : nullptr;
}

const AttributeSchema* asAttribute(const OpSchema& schema, ParameterIndex parameter) {
  return parameter < schema.inputs.size() ? nullptr : &schema.attributes[parameter - schema.inputs.size()];
}

std::string_view parameterName(const OpSchema& schema, ParameterIndex parameter) {
  const OperandSchema* input = asInput(schema, parameter);
  return input ? input->name : asAttribute(schema, parameter)->name;
}

std::optional<ParameterIndex> findParameter(const OpSchema& schema, std::string_view name) {
  for (ParameterIndex parameter = 0; parameter < parameterCount(schema); ++parameter)
    if (parameterName(schema, parameter) == name) return parameter;
  return std::nullopt;
}

ParameterSite locateParameter(const OpSchema& written, ParameterIndex parameter, const OpSchema& actual) {
  // The first input is the data in every version, under whatever name.
  const bool isData =
      parameter == 0 && !written.inputs.empty() && !actual.inputs.empty() && written.op != Op::Scan;
  if (&written == &actual || isData) return siteOf(actual, parameter);

  const std::string_view name = parameterName(written, parameter);
  if (const auto same = findParameter(actual, name)) return siteOf(actual, *same);
  for (const Renaming& row : renamings) {
    if (row.op != written.op || (name != row.older && name != row.newer)) continue;
    if (const auto other = findParameter(actual, name == row.older ? row.newer : row.older))
      return siteOf(actual, *other);
  }
  for (const NamedParameter& row : countedParameters)
    if (row.op == written.op && row.name == name) return {ParameterSite::Kind::OutputCount};
  return {};
}

ProseDefault proseDefault(const OpSchema& schema, ParameterIndex parameter) {
  const AttributeSchema* attribute = asAttribute(schema, parameter);
  if (attribute ? attribute->required || attribute->hasDefault
                : schema.inputs[parameter].arity != OperandSchema::Arity::Optional)
    return ProseDefault::None;

  const std::string_view name = parameterName(schema, parameter);
  if (hasTrait(schema.op, Trait::SlidingWindow)) {
    if (name == "strides" || name == "dilations") return ProseDefault::OnePerSpatialAxis;
    if (name == "pads") return ProseDefault::NoSpatialPadding;
    if (name == "kernel_shape") return ProseDefault::SpatialDimsOfWeight;
  }
  for (const ProseDefaultRow& row : proseDefaults)
    if (row.op == schema.op && row.name == name) return row.value;
  return ProseDefault::None;
}

bool hasDefault(const OpSchema& schema, ParameterIndex parameter) {
  const AttributeSchema* attribute = asAttribute(schema, parameter);
  return (attribute && attribute->hasDefault) || proseDefault(schema, parameter) != ProseDefault::None;
}

bool ignoresRankOfOneElement(const OpSchema& schema, ParameterIndex parameter) {
  const AttributeSchema* attribute = asAttribute(schema, parameter);
  if (attribute && attribute->kind != AttributeKind::Tensor) return false;
  const std::string_view name = parameterName(schema, parameter);
  for (const NamedParameter& row : ranklessParameters)
    if (row.op == schema.op && row.name == name) return true;
  return hasTrait(schema.op, Trait::Reduction) && name == "axes";
}

bool defaultsToZeroTensor(const OpSchema& schema, ParameterIndex parameter) {
  return schema.op == Op::ConstantOfShape && parameterName(schema, parameter) == "value";
}

bool mattersOnlyWithoutAxes(const OpSchema& schema, ParameterIndex parameter) {
  return hasTrait(schema.op, Trait::Reduction) && parameterName(schema, parameter) == "noop_with_empty_axes";
}

} // namespace graft

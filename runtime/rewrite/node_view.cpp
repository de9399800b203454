#include "runtime/rewrite/node_view.h"

#include "graft/shapes.h"
#include "runtime/ir/numbers.h"
#include "runtime/schema/traits.h"

#include <array>
#include <numeric>

namespace graft::rewrite {
namespace {

using Site = ParameterSite::Kind;
using Ints = std::vector<int64_t>;

const Argument unknown{Argument::Unknown{}};

const Facts& factsOfInput(const Node& node, size_t position) {
  static const Facts nothing;
  const Value* input = node.input(position);
  return input ? Shapes::of(node.graph().model()).facts(*input) : nothing;
}

Argument constantArgument(const Node& node, Tensor tensor) {
  return tensor ? Argument{&node.graph().constant(std::move(tensor))} : unknown;
}

Argument scalarArgument(const Node& node, ElementType type, double number) {
  return constantArgument(node, tensorOfLiterals(type, {}, std::array{number}));
}

Ints countTo(size_t count) {
  Ints numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// An old attribute, as the constant input that it has since become.
Argument presentAsInput(const Node& node, const Attribute& attribute, const OpSchema& written,
                        const OperandSchema& input) {
  if (const auto* list = attribute.get<Ints>()) return constantArgument(node, Tensor::list(*list));
  if (const auto* number = attribute.get<int64_t>())
    return constantArgument(node, node.is(Op::TopK) ? Tensor::list({number, 1}) : Tensor::scalar(*number));
  if (const auto* list = attribute.get<std::vector<float>>())
    return constantArgument(node, Tensor::of<float>(std::array{std::ssize(*list)}, *list));
  const auto* number = attribute.get<float>();
  if (!number) return unknown;
  const bool hasTypeOfData = input.typeVariable == written.inputs[0].typeVariable;
  return scalarArgument(node, hasTypeOfData ? factsOfInput(node, 0).elementType : ElementType::Float,
                        *number);
}

/// A constant input, as the attribute that it once was.
Argument presentAsAttribute(Value& input, const AttributeSchema& schema) {
  auto payload = payloadOf({&input}, schema.kind);
  return payload ? argumentOf(Attribute(schema.name, *std::move(payload)), &schema, input.graph()) : unknown;
}

/// `num_outputs` or `training_mode`, where the number of outputs says it.
Argument presentOutputCount(const Node& node) {
  const auto count = static_cast<int64_t>(node.outputs().size());
  if (node.is(Op::Split)) return node.input(1) || node.attribute("split") ? Argument{} : Argument{count};
  return count > 1 ? Argument{int64_t{1}} : Argument{};
}

size_t weightPosition(const Node& convolution) { return convolution.is(Op::QLinearConv) ? 3 : 1; }

std::optional<size_t> spatialRank(const Node& node) {
  if (const auto kernel = node.intsAttribute("kernel_shape")) return kernel->size();
  for (const size_t position : {size_t{0}, weightPosition(node)})
    if (const auto rank = factsOfInput(node, position).rank(); rank >= 2U) return *rank - 2;
  return std::nullopt;
}

Argument spatialDimsOfWeight(const Node& convolution) {
  const Facts& weight = factsOfInput(convolution, weightPosition(convolution));
  if (weight.dims.size() < 2) return unknown;
  Ints sizes;
  for (const Dim dim : weight.dims.subspan(2)) {
    if (!dim.isStatic()) return unknown;
    sizes.push_back(dim.value());
  }
  return {std::move(sizes)};
}

/// Slice's `axes` or `steps`, which go with its `starts` in length and type.
Argument sliceDefault(const Node& slice, ProseDefault which, bool asInput) {
  std::optional<int64_t> count;
  ElementType type = ElementType::Int64;
  if (const auto starts = slice.intsAttribute("starts")) {
    count = std::ssize(*starts);
  } else if (const Facts& facts = factsOfInput(slice, 1); facts.dims.size() == 1) {
    count = facts.dims[0].asStatic();
    type = facts.elementType;
  }
  if (!count || *count > static_cast<int64_t>(maxInferredRank)) return unknown;
  Ints numbers = which == ProseDefault::AxisPerStart ? countTo(*count) : Ints(*count, 1);
  return asInput ? constantArgument(slice, tensorOfLiterals(type, std::array{*count}, numbers))
                 : Argument{std::move(numbers)};
}

Argument evaluate(ProseDefault which, const Node& node, bool asInput) {
  switch (which) {
  case ProseDefault::None: return {};
  case ProseDefault::ReversedAxes:
  case ProseDefault::AllAxes: {
    const auto rank = factsOfInput(node, 0).rank();
    if (!rank) return unknown;
    const Ints axes = countTo(*rank);
    return which == ProseDefault::AllAxes ? constantArgument(node, Tensor::list(axes))
                                          : Argument{Ints(axes.rbegin(), axes.rend())};
  }
  case ProseDefault::OnePerSpatialAxis: {
    const auto rank = spatialRank(node);
    return rank ? Argument{Ints(*rank, 1)} : unknown;
  }
  case ProseDefault::NoSpatialPadding: {
    const auto rank = spatialRank(node);
    const bool isDerived = node.stringAttribute("auto_pad") != "NOTSET" || node.attribute("output_shape");
    return rank && !isDerived ? Argument{Ints(2 * *rank, 0)} : unknown;
  }
  case ProseDefault::SpatialDimsOfWeight: return spatialDimsOfWeight(node);
  case ProseDefault::AxisPerStart:
  case ProseDefault::OnePerStart: return sliceDefault(node, which, asInput);
  case ProseDefault::ZeroOfDataType: return scalarArgument(node, factsOfInput(node, 0).elementType, 0);
  case ProseDefault::Half: return scalarArgument(node, ElementType::Float, 0.5);
  case ProseDefault::False: return scalarArgument(node, ElementType::Bool, 0);
  }
  return unknown;
}

bool contains(ParameterSet set, ParameterIndex parameter) { return (set >> parameter & 1) != 0; }

} // namespace

Tensor zeroTensor() { return Tensor::of<float>(std::array{int64_t{1}}, std::array{0.0F}); }

bool NodeView::isPresent(ParameterIndex parameter) const {
  const ParameterSite site = locateParameter(written_, parameter, actual());
  switch (site.kind) {
  case Site::Input: return node_.input(site.index) != nullptr;
  case Site::Attribute: return node_.attribute(actual().attributes[site.index].name) != nullptr;
  case Site::OutputCount: return !presentOutputCount(node_).isAbsent();
  case Site::Missing: break;
  }
  return false;
}

Argument NodeView::readPresent(ParameterIndex parameter) const {
  const ParameterSite site = locateParameter(written_, parameter, actual());
  const OperandSchema* input = asInput(written_, parameter);
  if (site.kind == Site::OutputCount) return presentOutputCount(node_);
  if (site.kind == Site::Attribute) {
    const Attribute* attribute = node_.attribute(actual().attributes[site.index].name);
    if (!attribute) return {};
    if (input) return presentAsInput(node_, *attribute, written_, *input);
    const AttributeSchema* schema = asAttribute(written_, parameter);
    // Nothing has checked the node of a declared operator against its signature.
    return attribute->kind() == schema->kind ? argumentOf(*attribute, schema, node_.graph()) : unknown;
  }
  if (site.kind == Site::Missing) return {};
  if (input && input->arity == OperandSchema::Arity::Variadic) {
    const auto values = readVariadic(parameter);
    return {std::vector(values.begin(), values.end())};
  }
  Value* value = node_.input(site.index);
  if (!value) return {};
  return input ? Argument{value} : presentAsAttribute(*value, *asAttribute(written_, parameter));
}

Argument NodeView::read(ParameterIndex parameter) const {
  Argument argument = readPresent(parameter);
  if (argument.isAbsent()) return defaultOf(parameter);
  return argument;
}

std::optional<Value*> NodeView::readInput(ParameterIndex parameter) const {
  if (const ParameterSite site = locateParameter(written_, parameter, actual()); site.kind == Site::Input)
    if (Value* value = node_.input(site.index)) return value;
  const Argument argument = read(parameter);
  if (Value* const* value = argument.get<Value*>()) return *value;
  return argument.isAbsent() ? std::optional<Value*>(nullptr) : std::nullopt;
}

std::span<Value* const> NodeView::readVariadic(ParameterIndex parameter) const {
  const size_t first = locateParameter(written_, parameter, actual()).index;
  return node_.inputs().subspan(std::min(first, node_.inputs().size()));
}

Argument NodeView::defaultOf(ParameterIndex parameter) const {
  // The node's own version has the last word: Softmax's default axis was once 1.
  const ParameterSite site = locateParameter(written_, parameter, actual());
  const AttributeSchema* schema = asAttribute(written_, parameter);
  const AttributeSchema* source =
      schema && site.kind == Site::Attribute ? &actual().attributes[site.index] : schema;
  if (source)
    if (const auto attribute = Attribute::defaultOf(*source))
      return argumentOf(*attribute, schema, node_.graph());
  return evaluate(proseDefault(written_, parameter), node_, schema == nullptr);
}

bool NodeView::reducesGivenAxes() const {
  if (!hasTrait(node_.op(), Trait::Reduction)) return false;
  if (const auto axes = node_.intsAttribute("axes")) return !axes->empty();
  const Facts& axes = factsOfInput(node_, 1);
  return axes.hasRank && axes.elementCount().asStatic() > 0;
}

bool NodeView::isRedundant(ParameterIndex parameter) const {
  if (hasDefault(written_, parameter))
    return provablySame(defaultOf(parameter), readPresent(parameter)) ||
           (mattersOnlyWithoutAxes(written_, parameter) && reducesGivenAxes());
  if (!defaultsToZeroTensor(written_, parameter)) return false;
  const auto* fill = node_.attribute(parameterName(written_, parameter))->get<Tensor>();
  return fill && *fill == zeroTensor();
}

std::optional<ParameterIndex> NodeView::firstNonDefault(ParameterSet mentioned) const {
  for (ParameterIndex parameter = 0; parameter < parameterCount(written_); ++parameter)
    if (!contains(mentioned, parameter) && isPresent(parameter) && !isRedundant(parameter)) return parameter;
  return std::nullopt;
}

std::optional<std::vector<NamedArgument>> NodeView::rest(ParameterSet mentioned) const {
  std::vector<NamedArgument> arguments;
  for (ParameterIndex parameter = 0; parameter < parameterCount(written_); ++parameter) {
    if (contains(mentioned, parameter) || !isPresent(parameter)) continue;
    arguments.push_back({parameterName(written_, parameter), readPresent(parameter)});
    if (arguments.back().argument.isUnknown()) return std::nullopt;
  }
  return arguments;
}

std::string_view NodeView::foreignParameter() const {
  const OpSchema& own = actual();
  const auto isForeign = [&](ParameterIndex parameter) {
    const Site site = locateParameter(own, parameter, written_).kind;
    if (site == Site::Input || site == Site::Attribute || (site == Site::OutputCount && node_.is(Op::Split)))
      return false;
    return NodeView(node_, own).firstNonDefault(~(ParameterSet{1} << parameter)).has_value();
  };
  for (const Attribute& attribute : node_.attributes()) {
    const AttributeSchema* schema = own.attribute(attribute.name);
    if (!schema || isForeign(own.inputs.size() + (schema - own.attributes.data()))) return attribute.name;
  }
  for (size_t position = 1; position < node_.inputs().size(); ++position) {
    if (!node_.input(position)) continue;
    if (!own.inputAt(position)) return "an extra input";
    if (position < own.inputs.size() && isForeign(position)) return own.inputs[position].name;
  }
  return {};
}

} // namespace graft::rewrite

// The node's arguments are read as a rule would read them, edited where the operator has changed in a way
// that its schemas do not show, and then placed as those of a rule's replacement are.

#include "optimizer/older_form.h"

#include "graft/shapes.h"
#include "optimizer/ort_registry.h"
#include "runtime/ir/numbers.h"
#include "runtime/ir/opaque.h"
#include "runtime/rewrite/lowering.h"
#include "runtime/rewrite/node_view.h"
#include "runtime/schema/history.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <array>
#include <limits>

namespace graft::standard {
namespace {

using rewrite::Argument;
using rewrite::NamedArgument;
using Site = ParameterSite::Kind;
using Ints = std::vector<int64_t>;

bool isNegative(int64_t number) { return number < 0; }

/// The operator's version at `opset`, or that of the operator whose place it took.
const OpSchema* olderSchema(Op op, int64_t opset) {
  if (const OpSchema* schema = findSchema(op, opset)) return schema;
  for (const Op predecessor : {Op::Scatter, Op::Upsample})
    if (successorOf(predecessor) == op) return findSchema(predecessor, opset);
  return nullptr;
}

class Downgrader {
public:
  Downgrader(Node& node, const OpSchema& old, int64_t opset)
      : node_(node),
        own_(*node.schema()),
        old_(old),
        opset_(opset),
        shapes_(Shapes::of(node.graph().model())),
        outputCount_(node.outputs().size()) {}

  Result<OlderForm> run() {
    readArguments();
    GRAFT_TRY(keepMeaning());
    GRAFT_TRY(dropDefaults());
    GRAFT_TRY(keepOutputs(old_.maxOutputs));
    if (!keepsForm()) GRAFT_TRY(convert());
    GRAFT_TRY(checkOperands(result_.conversion ? result_.conversion->inputs : node_.inputs()));
    return std::move(result_);
  }

private:
  template <class... Pieces>
  Status refuse(const Pieces&... pieces) const {
    return failure("", concat("at opset ", opset_, ", ", old_.name, ' ', pieces...));
  }

  /// Whether the change that came with `opset` lies between the two versions.
  bool crosses(int opset) const { return opset_ < opset && opset <= node_.graph().opset(); }

  const Facts& input(size_t position) const {
    static const Facts nothing;
    return node_.input(position) ? shapes_.facts(*node_.input(position)) : nothing;
  }

  // The arguments.

  void readArguments() {
    const rewrite::NodeView view(node_, own_);
    for (ParameterIndex parameter = 0; parameter < parameterCount(own_); ++parameter) {
      const std::string_view name = parameterName(own_, parameter);
      if (asInput(own_, parameter) ? node_.input(parameter) != nullptr : node_.attribute(name) != nullptr)
        arguments_.push_back({name, view.read(parameter)});
    }
  }

  const Argument* given(std::string_view name) const {
    const auto found = std::ranges::find(arguments_, name, &NamedArgument::name);
    return found == arguments_.end() ? nullptr : &found->argument;
  }

  /// Nothing unless the argument is given, and is constant.
  std::optional<Ints> ints(std::string_view name) const {
    const auto payload = given(name) ? rewrite::payloadOf(*given(name), AttributeKind::Ints) : std::nullopt;
    return payload ? std::optional(std::get<Ints>(*payload)) : std::nullopt;
  }

  void drop(std::string_view name) {
    isEdited_ |= std::erase_if(arguments_, [&](const NamedArgument& each) { return each.name == name; }) != 0;
  }

  void set(std::string_view name, Argument argument) {
    drop(name);
    arguments_.push_back({name, std::move(argument)});
    isEdited_ = true;
  }

  ParameterSite siteOf(std::string_view name) const {
    return locateParameter(own_, *findParameter(own_, name), old_);
  }

  /// What the older version cannot say must be what it assumes.
  Status dropDefaults() {
    for (const NamedArgument& each : std::vector(arguments_)) {
      const Site site = siteOf(each.name).kind;
      if (site == Site::Input || site == Site::Attribute || node_.is(Op::Split)) continue;
      if (!provablySame(rewrite::NodeView(node_, own_).defaultOf(*findParameter(own_, each.name)),
                        each.argument))
        return refuse("has no ", quote(each.name));
      drop(each.name);
    }
    return {};
  }

  Status keepOutputs(size_t most) {
    for (; outputCount_ > most; --outputCount_)
      if (const Value* output = node_.output(outputCount_ - 1);
          output && (output->isUsed() || node_.isDraft()))
        return refuse("has no counterpart for the output ", quote(own_.outputAt(outputCount_ - 1)->name));
    return {};
  }

  bool keepsForm() const {
    const auto stays = [&](const NamedArgument& each) {
      const ParameterIndex parameter = *findParameter(own_, each.name);
      const ParameterSite site = siteOf(each.name);
      if (asInput(own_, parameter)) return site.kind == Site::Input && site.index == parameter;
      const bool mayCountFromEnd = crosses(11) && (each.name == "axis" || each.name == "axes") &&
                                   std::ranges::any_of(ints(each.name).value_or(Ints{-1}), isNegative);
      return site.kind == Site::Attribute && !mayCountFromEnd;
    };
    return !isEdited_ && old_.op == own_.op && outputCount_ == node_.outputs().size() &&
           std::ranges::all_of(arguments_, stays);
  }

  Status convert() {
    if (node_.hasReferenceAttribute()) return refuse("has another form, which depends on a parameter");
    rewrite::Refusal refusal;
    auto form = rewrite::formAt({.written = &own_, .arguments = arguments_, .outputCount = outputCount_},
                                old_, opset_, node_.graph(), shapes_, refusal);
    if (!form) return failure("", std::move(refusal.reason));
    for (const Attribute& attribute : node_.attributes())
      if (!own_.attribute(attribute.name)) form->attributes.push_back(attribute);
    result_.conversion = {&node_, old_.op, std::move(form->inputs), std::move(form->attributes),
                          form->outputCount};
    return {};
  }

  // The types.

  Status checkOperands(std::span<Value* const> inputs) const {
    if (std::ssize(inputs) < old_.minInputs) return refuse("needs ", counted(old_.minInputs, "input"));
    std::vector<std::pair<std::string_view, ElementType>> bound;
    const auto check = [&](const Value* value, const OperandSchema* operand) -> Status {
      if (!value || !operand) return {};
      const Facts& facts = shapes_.facts(*value);
      if (facts.kind == Type::Kind::Unspecified) return {};
      if (!facts.isTensor())
        return takesContainer(*operand, facts) ? Status() : refuse("does not take ", facts.str());
      const ElementType type = facts.elementType;
      if (!isKnown(type)) return {};
      if (!operand->allows(type))
        return refuse("does not take ", nameOf(type), " for ", quote(operand->name));
      if (!operand->homogeneous) return {};
      const auto earlier =
          std::ranges::find_if(bound, [&](const auto& each) { return each.first == operand->typeVariable; });
      if (earlier == bound.end())
        bound.emplace_back(operand->typeVariable, type);
      else if (earlier->second != type)
        return refuse("does not take both ", nameOf(earlier->second), " and ", nameOf(type));
      return {};
    };
    for (size_t position = 0; position < inputs.size(); ++position)
      GRAFT_TRY(check(inputs[position], old_.inputAt(position)));
    for (size_t position = 0; position < outputCount_; ++position)
      GRAFT_TRY(check(node_.output(position), old_.outputAt(position)));
    return {};
  }

  /// Identity, If and Loop took sequences before they took optionals.
  bool takesContainer(const OperandSchema& operand, const Facts& facts) const {
    return operand.allowsContainers && !(facts.kind == Type::Kind::Optional && crosses(16));
  }

  // What the schemas do not show.

  Status keepMeaning() {
    GRAFT_TRY(respell());
    if (hasTrait(own_.op, Trait::Reduction)) return keepAxes();
    switch (own_.op) {
    case Op::Softmax:
    case Op::LogSoftmax:
    case Op::Hardmax: return crosses(13) ? keepSingleAxis() : Status();
    case Op::Squeeze: return keepAxes();
    case Op::Reshape: return crosses(14) ? keepZeros() : Status();
    case Op::Resize: return keepResize();
    case Op::Gather:
    case Op::ScatterElements: return keepIndices(1);
    case Op::OneHot: return keepIndices(0);
    case Op::ScatterND: return keepReduction();
    case Op::Slice: return keepSliceAxes();
    case Op::Pad: return crosses(19) ? forbid("mode", "wrap") : Status();
    case Op::Cast:
    case Op::CastLike:
    case Op::QuantizeLinear:
    case Op::DequantizeLinear: return keepConversion();
    case Op::AveragePool:
    case Op::LpPool:
    case Op::MaxPool: return crosses(22) ? keepLastWindow() : Status();
    case Op::ConvTranspose: return crosses(11) ? keepPadding() : Status();
    case Op::Max:
    case Op::Mean:
    case Op::Min:
    case Op::Sum: return crosses(8) ? requireOneShape(node_.inputs(), "does not broadcast") : Status();
    case Op::If: return crosses(11) ? keepBranches() : Status();
    case Op::Scan: return keepScan();
    case Op::Gemm: return keepGemm();
    case Op::Clip: return keepOpenBounds();
    case Op::Dropout: return keepDropout();
    case Op::Attention: return crosses(24) ? keepMask() : Status();
    case Op::HammingWindow: return crosses(29) ? keepCoefficients() : Status();
    case Op::Mod:
      return crosses(28) && isFloat(input(0).elementType) && node_.intAttribute("fmod") != 1
                 ? refuse("takes floats only with 'fmod'")
                 : Status();
    case Op::GridSample:
      return crosses(20) && input(0).rank() != 4 ? refuse("takes only images of two dimensions") : Status();
    case Op::DFT:
      if (crosses(20) && !given("axis")) set("axis", {int64_t{-2}});
      return {};
    case Op::TopK:
      // Any order will do where none is asked for.
      if (crosses(11)) drop("sorted");
      return {};
    case Op::RoiAlign: return {};
    default:
      return meaningSince(own_.op, opset_) == meaningSince(own_.op, own_.sinceVersion)
                 ? Status()
                 : refuse("has another meaning");
    }
  }

  Status forbid(std::string_view attribute, std::string_view value) const {
    if (!given(attribute) || node_.stringAttribute(attribute).value_or(value) != value) return {};
    return refuse("has no ", attribute, ' ', quote(value));
  }

  Status respell() {
    for (const Respelling& row : respellings()) {
      if (row.op != own_.op || !crosses(row.opset)) continue;
      const auto value = node_.stringAttribute(row.attribute);
      if (value != row.now) {
        if (row.before.empty() || !value) return refuse("needs the ", row.attribute, ' ', quote(row.now));
      } else if (row.before.empty()) {
        drop(row.attribute);
      } else {
        set(row.attribute, {std::string(row.before)});
      }
    }
    return {};
  }

  /// The old operators worked on their axis and all that follow it, as one.
  Status keepSingleAxis() {
    const auto axis = node_.intAttribute("axis");
    if (!axis) return refuse("has another meaning, which depends on a parameter");
    const Dims dims = input(0).dims;
    const int64_t index = *axis < 0 ? *axis + std::ssize(dims) : *axis;
    const bool isLast =
        *axis == -1 || (index >= 0 && index < std::ssize(dims) &&
                        std::ranges::all_of(dims.subspan(index + 1), [](Dim dim) { return dim == 1; }));
    if (!isLast) return refuse("can work on one axis only if it is the last");
    set("axis", {*axis});
    return {};
  }

  /// An attribute cannot list no axes.
  Status keepAxes() {
    if (!findParameter(own_, "axes") || siteOf("axes").kind != Site::Attribute) return {};
    const auto axes = ints("axes");
    if (axes && axes->empty()) drop("axes");
    if (given("axes")) drop("noop_with_empty_axes");
    return {};
  }

  /// Without `allowzero`, a 0 in the target copies the input's size at its place.
  Status keepZeros() {
    if (node_.intAttribute("allowzero") != 1) return {};
    drop("allowzero");
    const auto unnamed = [&] { return concat("the sizes in ", quote(node_.input(1)->name())); };
    const auto target = input(1).contents();
    if (!target) {
      result_.nonzeroSizes.push_back(unnamed());
      return {};
    }
    // With `allowzero`, a target that holds a -1 may hold no 0.
    if (std::ranges::count(*target, Dim(-1)) != 0) return {};
    const Dims from = input(0).dims;
    for (size_t place = 0; place < target->size(); ++place) {
      const Dim size = (*target)[place];
      if (place < from.size() && proveEqual(size, from[place]) == Truth::True) continue;
      if (size == 0) return refuse("cannot give a size of 0");
      if (proveEqual(size, 0) != Truth::False)
        result_.nonzeroSizes.push_back(size.isResolved() ? size.str() : unnamed());
    }
    return {};
  }

  Status keepResize() {
    if (crosses(19)) GRAFT_TRY(forbid("coordinate_transformation_mode", "half_pixel_symmetric"));
    if (crosses(11)) return keepFirstResize();
    for (const std::string_view name : {"roi", "scales"})
      if (crosses(13) && !given(name))
        set(name, {&node_.graph().constant(Tensor::of<float>(std::array{int64_t{0}}, {}))});
    return crosses(10) ? keepUpsample() : Status();
  }

  bool allScales(FunctionRef<bool(double)> holds) const {
    const Argument* scales = given("scales");
    Value* const* value = scales ? scales->get<Value*>() : nullptr;
    const auto numbers = value && (*value)->constant() ? (*value)->constant()->toDoubles() : std::nullopt;
    return numbers && std::ranges::all_of(*numbers, holds);
  }

  /// The old nearest neighbour lay before a point when enlarging, and after it when shrinking.
  Status keepFirstResize() {
    GRAFT_TRY(forbid("mode", "cubic"));
    const auto rounding = node_.stringAttribute("nearest_mode");
    if (node_.stringAttribute("mode") == "nearest" &&
        !(rounding == "floor" && allScales([](double scale) { return scale >= 1; })) &&
        !(rounding == "ceil" && allScales([](double scale) { return scale <= 1; })))
      return refuse("rounds down when it enlarges, and up when it shrinks");
    for (const std::string_view name :
         {"roi", "nearest_mode", "cubic_coeff_a", "exclude_outside", "extrapolation_value"})
      drop(name);
    return crosses(10) ? keepUpsample() : Status();
  }

  Status keepUpsample() const {
    return allScales([](double scale) { return scale >= 1; }) ? Status()
                                                              : refuse("needs scales of at least 1");
  }

  /// Indices could not count from the end before opset 11.
  Status keepIndices(size_t position) {
    GRAFT_TRY(keepReduction());
    const Value* indices = node_.input(position);
    if (!crosses(11) || !indices) return {};
    const auto numbers = indices->constant() ? indices->constant()->toDoubles() : std::nullopt;
    if (!numbers) result_.nonnegativeIndices = indices;
    if (numbers && std::ranges::any_of(*numbers, [](double index) { return index < 0; }))
      return refuse("takes no negative index");
    return {};
  }

  Status keepReduction() const {
    if (!crosses(18)) return {};
    GRAFT_TRY(forbid("reduction", "max"));
    return forbid("reduction", "min");
  }

  /// Opset 10 has its axes in an input, which may not count from the end.
  Status keepSliceAxes() {
    if (!crosses(11) || !given("axes")) return {};
    std::optional<Ints> axes = ints("axes");
    if (!axes) return refuse("needs axes that are known not to be negative");
    if (std::ranges::none_of(*axes, isNegative)) return {};
    if (!input(0).hasRank) return refuse("needs a known rank for a negative axis");
    for (int64_t& axis : *axes)
      axis += axis < 0 ? std::ssize(input(0).dims) : 0;
    set("axes", {*std::move(axes)});
    return {};
  }

  Status keepConversion() {
    const ElementType result = shapes_.elementType(*node_.output());
    // These two concern only float types that came with them, and that checkOperands() refuses.
    if (isKnown(result) && crosses(19)) drop("saturate");
    if (isKnown(result) && crosses(24)) drop("round_mode");
    if (node_.is(Op::Cast) || node_.is(Op::CastLike)) return {};
    const bool statesResult = node_.is(Op::QuantizeLinear) ? node_.input(2) || result == ElementType::UInt8
                                                           : result == input(1).elementType;
    if (statesResult && !old_.attribute("output_dtype")) drop("output_dtype");
    if (!crosses(13)) return {};
    if (input(1).elementCount() != 1) return refuse("takes one scale for the whole tensor");
    drop("axis");
    return {};
  }

  /// With `ceil_mode`, a last window that starts in the padding is left out only from opset 22 on.
  Status keepLastWindow() const {
    if (node_.intAttribute("ceil_mode") == 0) return {};
    const Ints kernel = ints("kernel_shape").value_or(Ints());
    const size_t rank = kernel.size();
    const Ints strides = ints("strides").value_or(Ints(rank, 1)),
               dilations = ints("dilations").value_or(Ints(rank, 1)),
               pads = ints("pads").value_or(Ints(2 * rank, 0));
    const Dims dims = input(0).dims;
    const auto startsInside = [&](size_t axis) {
      const Dim extent = Dim(kernel[axis] - 1) * dilations[axis] + 1, stride = strides[axis];
      if (proveLessEqual(stride + pads[rank + axis], extent) == Truth::True) return true;
      if (dims.size() != rank + 2) return false;
      const Dim end = dims[axis + 2] + pads[axis];
      return proveLess(ceilDiv(end + pads[rank + axis] - extent, stride) * stride, end) == Truth::True;
    };
    bool holds = !node_.hasReferenceAttribute() && strides.size() == rank && dilations.size() == rank &&
                 pads.size() == 2 * rank;
    for (size_t axis = 0; holds && axis < rank; ++axis)
      holds = startsInside(axis);
    return holds ? Status() : refuse("keeps a last window that starts in the padding");
  }

  /// The first version put the odd element of a derived padding on the other side.
  Status keepPadding() const {
    const auto padding = node_.stringAttribute("auto_pad");
    if (!given("output_shape") && (padding == "NOTSET" || padding == "VALID")) return {};
    return refuse("derives its padding in another way");
  }

  Status requireOneShape(std::span<Value* const> values, std::string_view otherwise) const {
    for (const Value* value : values.subspan(std::min<size_t>(1, values.size()))) {
      const auto first = shapes_.shape(*values.front()), other = shapes_.shape(*value);
      if (!first || !other || proveEqual(*first, *other) != Truth::True) return refuse(otherwise);
    }
    return {};
  }

  Status keepBranches() const {
    const std::vector<Graph*> branches = node_.subgraphs();
    for (size_t position = 0; branches.size() == 2 && position < outputCount_; ++position)
      GRAFT_TRY(
          requireOneShape(std::array{branches[0]->outputs()[position], branches[1]->outputs()[position]},
                          "needs branches whose results have the same shapes"));
    return {};
  }

  Status keepScan() const {
    if (crosses(9)) return refuse("has another meaning");
    for (const std::string_view name : {"scan_input_axes", "scan_output_axes"})
      if (crosses(11) && given(name) && std::ranges::any_of(ints(name).value_or(Ints{-1}), isNegative))
        return refuse("takes no negative axis");
    return {};
  }

  Status keepGemm() {
    if (crosses(29) && (input(0).rank() != 2 || input(1).rank() != 2)) return refuse("takes only matrices");
    if (crosses(11) && !given("C")) {
      set("C", {Ints{0}});
      drop("beta");
    }
    return {};
  }

  /// A bound that is left out was the end of float's range, which is not that of double.
  Status keepOpenBounds() {
    if (!crosses(11) || input(0).elementType != ElementType::Double) return {};
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (!given("min")) set("min", {-infinity});
    if (!given("max")) set("max", {infinity});
    return {};
  }

  /// Before opset 12 it only ever copied, and its mask had no stated value.
  Status keepDropout() {
    if (crosses(12)) {
      drop("ratio");
      drop("seed");
    }
    return crosses(12) || crosses(10) ? keepOutputs(1) : Status();
  }

  Status keepMask() const {
    const Dims keys = input(1).dims, mask = input(3).dims, past = input(4).dims;
    if (!node_.input(3)) return {};
    if (keys.size() >= 3 && !mask.empty() && (!node_.input(4) || past.size() == 4) &&
        proveEqual(mask.back(), keys[keys.size() - 2] + (past.empty() ? Dim(0) : past[2])) == Truth::True)
      return {};
    return refuse("needs a mask that is known to cover all keys");
  }

  Status keepCoefficients() {
    if (node_.floatAttribute("alpha") != 25.0F / 46 || node_.floatAttribute("beta") != 21.0F / 46)
      return refuse("has other coefficients");
    drop("alpha");
    drop("beta");
    return {};
  }

  Node& node_;
  const OpSchema &own_, &old_;
  const int64_t opset_;
  Shapes& shapes_;
  std::vector<NamedArgument> arguments_;
  size_t outputCount_;
  bool isEdited_ = false;
  OlderForm result_;
};

/// Whether a node without a schema means the same at `opset`.
Status checkOpaque(const Node& node, int64_t opset) {
  const OperatorName& name = node.operatorName();
  if (const Attribute* foreign = foreignAttribute(node)) {
    if (findSchema(name.op, opset) == findSchema(name.op, node.graph().opset())) return {};
    return failure("", concat("at opset ", opset, ", ", name.type, " is another version, and its attribute ",
                              quote(foreign->name), " is unknown"));
  }
  if (node.graph().opset() <= lastOpsetOfOrtOperator(name.type)) return {};
  return failure("", concat("what ", name.type, " means at opset ", opset, " is unknown"));
}

} // namespace

Result<OlderForm> olderFormOf(Node& node, int64_t opset) {
  if (node.graph().opset() <= opset || !node.operatorName().domain.empty() || node.callee())
    return OlderForm();
  if (!node.schema()) {
    GRAFT_TRY(checkOpaque(node, opset));
    return OlderForm();
  }
  const OpSchema* old = olderSchema(node.op(), opset);
  if (!old) return failure("", concat("opset ", opset, " has no ", node.schema()->name));
  if (old == node.schema()) return OlderForm();
  return Downgrader(node, *old, opset).run();
}

} // namespace graft::standard

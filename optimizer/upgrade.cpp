// upgrade-opset: raises the default domain's opset, in the main graph and in functions.
//
// The `upgrade` rules first remove what the two opsets would read differently. Then every node is put in its
// new form by the schema table. If one cannot be, the model stays at its old opset, and the error names that
// node. Where ONNX Runtime cannot run a new form, a warning says so.

#include "optimizer/upgrade.h"

#include "graft/passes.h"
#include "graft/pipeline.h"
#include "graft/shapes.h"
#include "graft/traversal.h"
#include "llm.rules.h"
#include "optimizer/conversion.h"
#include "optimizer/ort_registry.h"
#include "runtime/ir/node_names.h"
#include "runtime/ir/numbers.h"
#include "runtime/ir/opaque.h"
#include "runtime/rewrite/node_view.h"
#include "runtime/schema/history.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <set>

namespace graft::standard {
namespace {

using Site = ParameterSite::Kind;

/// The parameters of functions that some call leaves without a value, or may.
using UnsetParameters = std::set<std::pair<const Function*, std::string>>;

UnsetParameters findUnsetParameters(const Model& model) {
  UnsetParameters unset;
  if (model.functions().empty()) return unset;
  walk(model, [&](Node& call) {
    const Function* callee = call.callee();
    for (const Attribute& parameter : callee ? callee->parameters : std::span<const Attribute>()) {
      const Attribute* given = call.attribute(parameter.name);
      if (parameter.kind() == AttributeKind::Undefined && (!given || given->isReference()))
        unset.emplace(callee, parameter.name);
    }
  });
  return unset;
}

Status refusal(const Node& node, int64_t opset, std::string_view why) {
  return failure(node.place(), concat("cannot be upgraded to opset ", opset, ": ", why));
}

class NodeConverter {
public:
  NodeConverter(Node& node, const OpSchema& target, int64_t opset, const UnsetParameters& unset)
      : node_(node),
        old_(*node.schema()),
        new_(target),
        opset_(opset),
        unset_(unset),
        result_{&node, target.op, {}, {}, node.outputs().size()} {}

  Result<Conversion> run() {
    if (node_.graph().opset() < 7 && findSchema(old_.op, 7) != &old_)
      return refuse("its form before opset 7 is not known to Graft");
    if (const std::string_view foreign = rewrite::NodeView(node_, new_).foreignParameter();
        !foreign.empty() && !foreign.starts_with("__"))
      return refuse(concat("there is no counterpart for its ", quote(foreign)));
    GRAFT_TRY(moveInputs());
    for (const Attribute& attribute : node_.attributes())
      GRAFT_TRY(moveAttribute(attribute));
    GRAFT_TRY(keepOutputs());
    GRAFT_TRY(keepMeaning());
    return std::move(result_);
  }

private:
  Status refuse(std::string_view why) const { return refusal(node_, opset_, why); }

  bool crosses(int opset) const { return node_.graph().opset() < opset && opset <= opset_; }
  const Facts& factsOf(const Value& value) const { return Shapes::of(node_.graph().model()).facts(value); }

  void setInput(size_t position, Value* value) {
    result_.inputs.resize(std::max(result_.inputs.size(), position + 1));
    result_.inputs[position] = value;
  }

  void setAttribute(std::string_view name, Attribute::Payload payload) {
    std::erase_if(result_.attributes, [&](const Attribute& attribute) { return attribute.name == name; });
    result_.attributes.emplace_back(name, std::move(payload));
  }

  Status moveInputs() {
    for (size_t position = 0; position < node_.inputs().size(); ++position) {
      Value* input = node_.input(position);
      if (!input) continue;
      const size_t parameter = std::min(position, old_.inputs.size() - 1);
      const size_t place = locateParameter(old_, parameter, new_).index + (position - parameter);
      setInput(place, input);
      const OperandSchema& operand = *new_.inputAt(place);
      if ((old_.inputs[parameter].tensorTypes & ~operand.tensorTypes) == 0) continue;
      if (const ElementType type = factsOf(*input).elementType; isKnown(type) && !operand.allows(type))
        return refuse(concat("it no longer takes ", nameOf(type)));
    }
    return {};
  }

  Status moveAttribute(const Attribute& attribute) {
    const auto parameter = findParameter(old_, attribute.name);
    const ParameterSite site =
        parameter ? locateParameter(old_, *parameter, new_) : ParameterSite{Site::Attribute};
    if (site.kind == Site::Attribute) result_.attributes.push_back(attribute);
    // Empty `axes` meant none at all.
    const auto* list = attribute.get<std::vector<int64_t>>();
    if (site.kind != Site::Input ||
        (list && list->empty() && new_.inputs[site.index].arity == OperandSchema::Arity::Optional))
      return {};
    GRAFT_ASSIGN(Value* const input,
                 attribute.isReference() ? constantFor(attribute) : readAsInput(attribute, site.index));
    setInput(site.index, input);
    return {};
  }

  Result<Value*> readAsInput(const Attribute& attribute, ParameterIndex parameter) const {
    if (const auto input = rewrite::NodeView(node_, new_).readInput(parameter)) return *input;
    // A bound or a fill that the type cannot hold, such as 1e-12 in float16, was rounded along with the
    // result.
    const ElementType type = factsOf(*node_.input(0)).elementType;
    if (const auto* number = attribute.get<float>(); number && isFloat(type))
      if (Tensor rounded =
              tensorOfLiterals(type, {}, std::array{decodeFloat(type, encodeFloat(type, *number))}))
        return &node_.graph().constant(std::move(rounded));
    return refuse(concat("its ", quote(attribute.name),
                         " must become an input, of a type that is unknown or cannot hold it"));
  }

  /// A draft Constant that reads the function's parameter.
  Result<Value*> constantFor(const Attribute& attribute) const {
    const AttributeReference& reference = *attribute.get<AttributeReference>();
    if (attribute.kind() != AttributeKind::Ints || opset_ < 12 ||
        unset_.contains({node_.graph().function(), reference.parameter}))
      return refuse(concat("its ", quote(attribute.name),
                           " must become an input, and is the function's parameter ",
                           quote(reference.parameter)));
    return node_.graph().createNode(Op::Constant, {}, {Attribute("value_ints", reference)}).output();
  }

  /// Dropout's mask had no stated value outside training, and BatchNormalization's statistics changed theirs.
  Status keepOutputs() {
    if (node_.is(Op::Split) && crosses(18) && result_.inputs.size() == 1)
      setAttribute("num_outputs", std::ssize(node_.outputs()));
    const bool isBatchNorm = node_.is(Op::BatchNormalization) && crosses(14);
    if (!isBatchNorm && !(node_.is(Op::Dropout) && (crosses(10) || crosses(12)))) return {};
    for (const Value* output : node_.outputs().subspan(1))
      if (output && (isBatchNorm || output->isUsed()))
        return refuse(concat("its output ", quote(output->name()), " has no counterpart"));
    result_.outputCount = 1;
    return {};
  }

  Status keepMeaning() {
    if (meaningSince(new_.op, node_.graph().opset()) == meaningSince(new_.op, opset_)) return {};
    if (node_.hasReferenceAttribute()) return refuse("its meaning changes, and depends on a parameter");
    for (const Respelling& row : respellings())
      if (row.op == new_.op && crosses(row.opset) &&
          node_.stringAttribute(row.attribute).value_or("") == row.before)
        setAttribute(row.attribute, std::string(row.now));
    switch (new_.op) {
    case Op::Softmax:
    case Op::LogSoftmax:
    case Op::Hardmax: return keepSingleAxis();
    case Op::Resize: return keepRounding();
    case Op::DFT:
      setInput(2, &node_.graph().constant(Tensor::scalar(*node_.intAttribute("axis"))));
      return {};
    case Op::HammingWindow:
      setAttribute("alpha", 25.0F / 46);
      setAttribute("beta", 21.0F / 46);
      return {};
    case Op::GridSample:
    case Op::RoiAlign: return {};
    default: return refuse("its meaning changes");
    }
  }

  Status keepSingleAxis() {
    const int64_t axis = *node_.intAttribute("axis");
    const Dims dims = factsOf(*node_.input(0)).dims;
    const int64_t index = axis < 0 ? axis + std::ssize(dims) : axis;
    const bool isLast =
        axis == -1 || (index >= 0 && index < std::ssize(dims) &&
                       std::ranges::all_of(dims.subspan(index + 1), [](Dim dim) { return dim == 1; }));
    if (!isLast) return refuse("it may work on several axes at once, and its shape is not known well enough");
    setAttribute("axis", axis);
    return {};
  }

  /// The old nearest neighbour lay before a point when enlarging, and after it when shrinking.
  Status keepRounding() {
    if (opset_ < 13) setInput(1, &node_.graph().constant(Tensor::of<float>(std::array{int64_t{0}}, {})));
    if (node_.stringAttribute("mode") != "nearest") return {};
    const Tensor* constant = result_.inputs[2]->constant();
    const auto scales = constant ? constant->toDoubles() : std::nullopt;
    const bool enlarges = node_.is(Op::Upsample) ||
                          (scales && std::ranges::all_of(*scales, [](double scale) { return scale >= 1; }));
    if (!enlarges && !(scales && std::ranges::all_of(*scales, [](double scale) { return scale <= 1; })))
      return refuse("its rounding depends on its scales, which are not known to be all above or all below 1");
    setAttribute("nearest_mode", std::string(enlarges ? "floor" : "ceil"));
    return {};
  }

  Node& node_;
  const OpSchema &old_, &new_;
  const int64_t opset_;
  const UnsetParameters& unset_;
  Conversion result_;
};

bool changesNothing(const Conversion& conversion) {
  const Node& node = *conversion.node;
  const auto same = [](const Attribute& a, const Attribute& b) {
    return a.name == b.name && a.hasSamePayload(b);
  };
  const auto sameInput = [&](size_t position) {
    return node.input(position) ==
           (position < conversion.inputs.size() ? conversion.inputs[position] : nullptr);
  };
  for (size_t position = 0; position < std::max(node.inputs().size(), conversion.inputs.size()); ++position)
    if (!sameInput(position)) return false;
  return conversion.op == node.op() && conversion.outputCount == node.outputs().size() &&
         std::ranges::equal(conversion.attributes, node.attributes(), same);
}

/// Drafts that repeat each element of `perGroup` for the channels of its group in `x`.
Value* spreadOverChannels(Graph& graph, Value& perGroup, Value& x) {
  const auto build = [&](Op op, std::initializer_list<Value*> inputs,
                         std::vector<Attribute> attributes = {}) {
    return graph.createNode(op, inputs, std::move(attributes)).output();
  };
  const auto list = [&](std::initializer_list<int64_t> numbers) {
    return &graph.constant(Tensor::list(numbers));
  };
  Value* channels = build(Op::Shape, {&x}, {Attribute("start", int64_t{1}), Attribute("end", int64_t{2})});
  Value* groupSize = build(Op::Div, {channels, build(Op::Shape, {&perGroup})});
  return build(Op::Reshape,
               {build(Op::Expand, {build(Op::Unsqueeze, {&perGroup, list({1})}), groupSize}), list({-1})});
}

/// The scale and bias of version 18 were per group, and it computed in the type of its input.
Result<Conversion> convertGroupNormalization(Node& node, int64_t opset) {
  if (node.inputs().size() != 3 || std::ranges::count(node.inputs(), nullptr) != 0)
    return refusal(node, opset, "it needs an input, a scale and a bias");
  Value& x = *node.input(0);
  Conversion conversion{
      &node, Op::GroupNormalization, {&x}, {node.attributes().begin(), node.attributes().end()}, 1};
  for (Value* perGroup : node.inputs().subspan(1))
    conversion.inputs.push_back(spreadOverChannels(node.graph(), *perGroup, x));
  if (Shapes::of(node.graph().model()).elementType(x) == ElementType::Double)
    conversion.attributes.emplace_back("stash_type", static_cast<int64_t>(ElementType::Double));
  return conversion;
}

/// Whether an operator of ONNX Runtime's own can stay as it is. ONNX later took over some of them.
Status checkOrtOperator(const Node& node, int lastOpset, int64_t opset) {
  if (opset <= lastOpset) return {};
  const OpSchema* target = findSchema(node.operatorName().op, opset);
  if (!target) return refusal(node, opset, concat("ONNX Runtime has it only up to opset ", lastOpset));
  // ONNX's operator of this name has other attributes and defaults.
  if (target->op == Op::MeanVarianceNormalization) return refusal(node, opset, "its meaning changes");
  if (const Attribute* foreign = foreignAttribute(node, *target))
    return refusal(node, opset, concat("there is no counterpart for its ", quote(foreign->name)));
  // The runtime's LayerNormalization lets the scale have another type than the input.
  Shapes& shapes = Shapes::of(node.graph().model());
  const auto typeOf = [&](size_t position) {
    return node.input(position) ? shapes.elementType(*node.input(position)) : ElementType::Undefined;
  };
  if (isKnown(typeOf(0)) && isKnown(typeOf(1)) && typeOf(0) != typeOf(1))
    return refusal(node, opset,
                   concat("it no longer takes both ", nameOf(typeOf(0)), " and ", nameOf(typeOf(1))));
  return {};
}

/// Whether a node without a schema means the same at `opset`.
Status checkOpaque(const Node& node, int64_t opset) {
  const OperatorName& name = node.operatorName();
  if (const Attribute* foreign = foreignAttribute(node)) {
    if (findSchema(name.op, opset) == findSchema(name.op, node.graph().opset())) return {};
    return refusal(node, opset,
                   concat("the operator changes, and its attribute ", quote(foreign->name), " is unknown"));
  }
  if (const int lastOpset = lastOpsetOfOrtOperator(name.type); node.graph().opset() <= lastOpset)
    return checkOrtOperator(node, lastOpset, opset);
  return refusal(node, opset, "the operator is unknown or deprecated");
}

/// ONNX has deprecated this version, so such a node has no schema. Runtimes still run it.
bool isOldGroupNormalization(const Node& node) {
  const int64_t opset = node.graph().opset();
  return node.operatorName().op == Op::GroupNormalization && opset >= 18 && opset < 21 &&
         !foreignAttribute(node, schemaVersions(Op::GroupNormalization).front());
}

Result<std::vector<Conversion>> planConversions(const Model& model, int64_t opset) {
  const UnsetParameters unset = findUnsetParameters(model);
  std::vector<Conversion> conversions;
  for (Graph* graph : allGraphs(model)) {
    for (Node& node : graph->nodes()) {
      if (!node.operatorName().domain.empty() || node.callee() || graph->opset() == opset) continue;
      if (isOldGroupNormalization(node)) {
        if (opset < 21) continue;
        GRAFT_ASSIGN(Conversion conversion, convertGroupNormalization(node, opset));
        conversions.push_back(std::move(conversion));
        continue;
      }
      if (!node.schema()) {
        GRAFT_TRY(checkOpaque(node, opset));
        continue;
      }
      const OpSchema* target = findSchema(node.op(), opset);
      if (!target) target = findSchema(successorOf(node.op()), opset);
      if (!target) return refusal(node, opset, "the operator is deprecated");
      if (target == node.schema()) continue;
      GRAFT_ASSIGN(Conversion conversion, NodeConverter(node, *target, opset, unset).run());
      if (!changesNothing(conversion)) conversions.push_back(std::move(conversion));
    }
  }
  return conversions;
}

/// Inserts the drafts that `inputs` come from.
void insertDrafts(std::span<Value* const> inputs, Node& position) {
  for (Value* input : inputs) {
    if (!input || !input->producer() || !input->producer()->isDraft()) continue;
    insertDrafts(input->producer()->inputs(), position);
    nameAfter(*input->producer(), position);
    position.graph().insertBefore(&position, *input->producer());
  }
}

void raiseIrVersion(Model& model, int64_t opset) {
  const int64_t irVersion = std::max(model.irVersion, leastIrVersionFor(opset));
  // From IR version 4 on, a weight that is listed as an input could be overridden.
  if (model.irVersion < 4 && irVersion >= 4) {
    const std::vector<Value*> weights = model.graph().initializers();
    std::for_each(weights.rbegin(), weights.rend(),
                  [&](Value* weight) { model.graph().removeInput(*weight); });
  }
  model.irVersion = irVersion;
}

/// The supported releases of ONNX Runtime that `holds` is true of, as "1.26 and 1.32".
std::string releasesWhere(FunctionRef<bool(const OrtRelease&)> holds) {
  std::vector<std::string_view> names;
  for (const OrtRelease& release : ortReleases())
    if (holds(release)) names.push_back(release.name);
  return join(names, " and ");
}

/// Says, once for each operator, what ONNX Runtime runs now and will not run at `opset`.
void warnOfLostKernels(const Model& model, int64_t opset, const PassContext& context) {
  for (const OrtRelease& release : ortReleases())
    if (model.graph().opset() <= release.lastOpset && opset > release.lastOpset)
      context.warn("", concat("ONNX Runtime ", release.name, " loads no opset above ", release.lastOpset));
  std::bitset<opCount> seen;
  walk(model, [&](const Node& node) {
    const OpSchema* target = findSchema(node.op(), opset);
    if (!target || target == node.schema() || seen[static_cast<size_t>(node.op())]) return;
    seen.set(static_cast<size_t>(node.op()));
    const std::string releases = releasesWhere([&](const OrtRelease& release) {
      return opset <= release.lastOpset && release.runs(*node.schema()) && !release.runs(*target);
    });
    if (!releases.empty())
      context.warn(node.place(),
                   concat("at opset ", opset, " there is no kernel for ", target->name, " in ONNX Runtime ",
                          releases, ", which cannot load the result; opset ", target->sinceVersion - 1,
                          " has one"));
  });
}

Result<size_t> upgrade(Model& model, int64_t opset, const RuleSet& rules, PassContext& context) {
  std::vector<int64_t> current{model.graph().opset()};
  for (const Function* function : model.functions())
    current.push_back(function->body().opset());
  std::erase(current, 0);
  if (std::ranges::all_of(current, [&](int64_t each) { return each == opset; })) return 0;
  if (const int64_t newest = std::ranges::max(current); newest > opset)
    return failure("", concat("the model is at opset ", newest, ", and cannot go back to ", opset));

  // The rules are not optional here, so they run apart from `--skip` and `--max-rewrites`.
  PassContext own({.maxFoldGrowth = context.settings.maxFoldGrowth});
  const auto plan = [&]() -> Result<std::vector<Conversion>> {
    if (opset >= 13 && std::ranges::min(current) < 13) GRAFT_TRY(rules.run(model, own));
    return planConversions(model, opset);
  };
  Result<std::vector<Conversion>> planned = plan();
  // At a call, the parameters and shapes are known that a function's body does not know.
  if (!planned && !model.functions().empty()) {
    GRAFT_TRY(inlineFunctions(model, {.bestEffort = true}));
    planned = plan();
  }
  GRAFT_ASSIGN(std::vector<Conversion> conversions, std::move(planned));
  warnOfLostKernels(model, opset, context);
  // Before the opset changes, so that they look up their schemas anew with all other nodes.
  for (const Conversion& conversion : conversions)
    insertDrafts(conversion.inputs, *conversion.node);
  raiseIrVersion(model, opset);
  const size_t changes = 1 + own.statistics.rewrites + conversions.size();
  convertTo(model, opset, std::move(conversions));
  return changes;
}

} // namespace

PassRegistration upgradeOpsetPass(RuleSetPtr rules) {
  constexpr int64_t attentionOpset = 23;
  const PassInfo info{
      .name = "upgrade-opset", .summary = "Raises the opset of the default domain.", .idempotent = true};
  const auto create = [info, rules = std::move(rules)](const PassOptions& options) -> Result<PassPtr> {
    const int64_t opset = options.integer("to");
    if (opset < 7 || opset > latestOpset)
      return failure("", concat("the opset must be from 7 to ", latestOpset, ", not ", opset));
    return makePass(info, [opset, rules](Model& model, PassContext& context) -> Result<size_t> {
      const bool gainsAttention = model.graph().opset() < attentionOpset && opset >= attentionOpset;
      GRAFT_ASSIGN(const size_t changes, upgrade(model, opset, *rules, context));
      if (!gainsAttention) return changes;
      // Attention is fused from repeated heads, which an earlier run may have regrouped.
      GRAFT_ASSIGN(const PassResult ungrouped, runPass(*llm::ungroupRules(), model, context));
      return changes + ungrouped.changes;
    });
  };
  return {.info = info,
          .options = {{"to", OptionInfo::Kind::Count, concat(latestOpset), "The new opset."}},
          .create = create};
}

} // namespace graft::standard

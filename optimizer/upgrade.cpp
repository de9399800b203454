// upgrade-opset: raises the default domain's opset, in the main graph and in functions.
//
// The `upgrade` rules first remove what the two opsets would read differently. Then every node is put in its
// new form by the schema table. If one cannot be, the model stays at its old opset, and the error names that
// node.

#include "optimizer/upgrade.h"

#include "graft/edit.h"
#include "graft/passes.h"
#include "graft/pipeline.h"
#include "graft/shapes.h"
#include "graft/traversal.h"
#include "runtime/ir/numbers.h"
#include "runtime/rewrite/node_view.h"
#include "runtime/schema/history.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <algorithm>
#include <array>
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

/// A node in its new form.
struct Conversion {
  Node* node;
  Op op;
  std::vector<Value*> inputs;
  std::vector<Attribute> attributes;
  size_t outputCount;
};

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
  Status refuse(std::string_view why) const {
    return failure(node_.place(), concat("cannot be upgraded to opset ", opset_, ": ", why));
  }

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

Result<std::vector<Conversion>> planConversions(const Model& model, int64_t opset) {
  const UnsetParameters unset = findUnsetParameters(model);
  std::vector<Conversion> conversions;
  for (Graph* graph : allGraphs(model)) {
    for (Node& node : graph->nodes()) {
      if (!node.operatorName().domain.empty() || node.callee() || graph->opset() == opset) continue;
      const OpSchema* target = findSchema(node.op(), opset);
      if (!target) target = findSchema(successorOf(node.op()), opset);
      if (!target)
        return failure(node.place(), concat("cannot be upgraded to opset ", opset,
                                            ": the operator is unknown or deprecated"));
      if (target == node.schema()) continue;
      GRAFT_ASSIGN(Conversion conversion, NodeConverter(node, *target, opset, unset).run());
      if (!changesNothing(conversion)) conversions.push_back(std::move(conversion));
    }
  }
  return conversions;
}

void convert(Conversion conversion) {
  Node& old = *conversion.node;
  Graph& graph = old.graph();
  for (Value* input : conversion.inputs)
    if (input && input->producer() && input->producer()->isDraft())
      graph.insertBefore(&old, *input->producer());
  Node& node = graph.createNode(conversion.op, conversion.inputs, std::move(conversion.attributes),
                                conversion.outputCount);
  node.setName(old.name());
  node.notes = old.notes;
  for (size_t position = 0; position < conversion.outputCount; ++position)
    if (!old.output(position)) node.omitOutput(position);
  graph.insertBefore(&old, node);
  for (size_t position = 0; position < conversion.outputCount; ++position) {
    Value *previous = old.output(position), *output = node.output(position);
    if (!previous) continue;
    if (!previous->isGraphOutput()) output->takeName(*previous);
    if (previous->type()) output->setType(*previous->type());
    replaceAllUses(*previous, *output);
  }
  graph.erase(old);
}

std::vector<OpsetImport> withDefaultAt(std::span<const OpsetImport> imports, int64_t opset) {
  std::vector<OpsetImport> result(imports.begin(), imports.end());
  for (OpsetImport& each : result)
    if (each.domain.empty()) each.version = opset;
  return result;
}

void setOpset(Model& model, int64_t opset) {
  const int64_t irVersion = std::max(model.irVersion, leastIrVersionFor(opset));
  // From IR version 4 on, a weight that is listed as an input could be overridden.
  if (model.irVersion < 4 && irVersion >= 4) {
    const std::vector<Value*> weights = model.graph().initializers();
    std::for_each(weights.rbegin(), weights.rend(),
                  [&](Value* weight) { model.graph().removeInput(*weight); });
  }
  model.irVersion = irVersion;
  for (Function* function : model.functions())
    function->setOpsets(withDefaultAt(function->opsets(), opset));
  model.setOpsets(withDefaultAt(model.opsets(), opset));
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
  setOpset(model, opset);
  // Last first, so that no conversion holds an input that another has replaced.
  std::for_each(conversions.rbegin(), conversions.rend(),
                [](Conversion& conversion) { convert(std::move(conversion)); });
  return 1 + own.statistics.rewrites + conversions.size();
}

} // namespace

PassRegistration upgradeOpsetPass(RuleSetPtr rules) {
  const PassInfo info{
      .name = "upgrade-opset", .summary = "Raises the opset of the default domain.", .idempotent = true};
  const auto create = [info, rules = std::move(rules)](const PassOptions& options) -> Result<PassPtr> {
    const int64_t opset = options.integer("to");
    if (opset < 7 || opset > latestOpset)
      return failure("", concat("the opset must be from 7 to ", latestOpset, ", not ", opset));
    return makePass(info, [opset, rules](Model& model, PassContext& context) {
      return upgrade(model, opset, *rules, context);
    });
  };
  return {.info = info,
          .options = {{"to", OptionInfo::Kind::Count, concat(latestOpset), "The new opset."}},
          .create = create};
}

} // namespace graft::standard

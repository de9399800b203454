#include "runtime/rewrite/lowering.h"

#include "graft/shapes.h"
#include "runtime/ir/numbers.h"
#include "runtime/rewrite/node_view.h"
#include "runtime/schema/traits.h"
#include "runtime/support/axis.h"
#include "runtime/support/text.h"

#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <array>

namespace graft::rewrite {
namespace {

using Site = ParameterSite::Kind;
using Ints = std::vector<int64_t>;

/// No model has a node with more; a rule that asks for more has miscalculated.
constexpr int64_t maxOutputs = 1 << 20;

bool isFractional(const Argument& argument) {
  return argument.get<double>() || argument.get<std::vector<double>>();
}

/// A number as a tensor of rank 0, or a list as one of rank 1. No tensor if `type` cannot hold it.
Tensor tensorOf(const Argument& argument, ElementType type) {
  const auto lengthOf = [](const auto& list) { return std::array{std::ssize(list)}; };
  if (const auto* number = argument.get<int64_t>()) return tensorOfLiterals(type, {}, std::array{*number});
  if (const auto* number = argument.get<double>()) return tensorOfLiterals(type, {}, std::array{*number});
  if (const auto* truth = argument.get<bool>())
    return tensorOfLiterals(type, {}, std::array{int64_t{*truth}});
  if (const auto* list = argument.get<Ints>()) return tensorOfLiterals(type, lengthOf(*list), *list);
  if (const auto* list = argument.get<std::vector<double>>())
    return tensorOfLiterals(type, lengthOf(*list), *list);
  if (type != ElementType::String) return {};
  if (const auto* text = argument.get<std::string>()) return {{}, std::vector{*text}};
  if (const auto* list = argument.get<std::vector<std::string>>()) return {lengthOf(*list), *list};
  return {};
}

ElementType naturalType(const Argument& argument) {
  if (argument.get<bool>()) return ElementType::Bool;
  if (argument.get<std::string>() || argument.get<std::vector<std::string>>()) return ElementType::String;
  return isFractional(argument) ? ElementType::Float : ElementType::Int64;
}

class Lowering {
public:
  Lowering(const OpCall& call, Graph& graph, int64_t opset, Shapes& shapes, Refusal& refusal,
           ShortLists& lists)
      : call_(call),
        written_(*call.written),
        graph_(graph),
        opset_(opset),
        shapes_(shapes),
        refusal_(refusal),
        lists_(lists) {}

  Node* run() {
    if (!findActualSchema() || !placeArguments()) return nullptr;
    const OperatorName name =
        actual_->op != Op::Unknown ? OperatorName(actual_->op) : OperatorName(actual_->domain, actual_->name);
    Node& node = graph_.createNode(name, inputs_, std::move(attributes_), outputCount_);
    return unplacedAreDefaults(node) ? &node : nullptr;
  }

  std::optional<NodeForm> formOf(const OpSchema& actual) {
    actual_ = &actual;
    if (!placeArguments()) return std::nullopt;
    return NodeForm{{inputs_.begin(), inputs_.end()}, std::move(attributes_), outputCount_};
  }

private:
  struct Given {
    ParameterIndex parameter;
    const Argument* argument;
  };

  template <class... Pieces>
  bool refuse(const Pieces&... pieces) {
    refusal_ = {Refusal::Kind::Illegal, concat(written_.name, ' ', pieces...)};
    return false;
  }

  bool findActualSchema() {
    const int64_t opset = graph_.opset(written_.domain);
    if (written_.op == Op::Unknown && written_.domain.empty()) {
      actual_ = &written_;
      return true;
    }
    if (latestOpsetOf(written_.domain) == 0) {
      actual_ = &written_;
      return opset == 0 || opset == written_.sinceVersion ||
             refuse("is declared for version ", written_.sinceVersion,
                    " of its domain, but the model imports ", opset);
    }
    actual_ = written_.op != Op::Unknown ? findSchema(written_.op, opset)
                                         : findSchema(written_.domain, written_.name, opset);
    if (!actual_) return refuse("does not exist at opset ", opset);
    return call_.acrossMeanings ||
           meaningSince(written_.op, opset) == meaningSince(written_.op, written_.sinceVersion) ||
           refuse("has another meaning at opset ", opset);
  }

  bool placeArguments() {
    return resolveArguments() &&
           std::ranges::all_of(given_, [&](const Given& given) { return place(given); }) && countOutputs() &&
           makeAxesNonNegative() && hasRequiredParameters();
  }

  bool resolveArguments() {
    ParameterSet seen = 0;
    for (const auto& [name, argument] : call_.arguments) {
      const auto parameter = findParameter(written_, name);
      if (!parameter) return refuse("has no parameter ", quote(name));
      const OperandSchema* input = asInput(written_, *parameter);
      if ((seen >> *parameter & 1) != 0 && !(input && input->arity == OperandSchema::Arity::Variadic))
        continue;
      seen |= ParameterSet{1} << *parameter;
      if (argument.isUnknown()) return refuse("is given an unknown ", quote(name));
      if (!argument.isAbsent()) given_.push_back({*parameter, &argument});
    }
    return true;
  }

  bool place(const Given& given) {
    const ParameterSite site = locateParameter(written_, given.parameter, *actual_);
    if (site.kind == Site::Input) return placeInput(given, site.index);
    if (site.kind == Site::Attribute) return placeAttribute(given, actual_->attributes[site.index]);
    if (site.kind == Site::Missing || written_.op != Op::Split) unplaced_.push_back(given);
    return true;
  }

  bool placeInput(const Given& given, size_t position) {
    const OperandSchema& operand = actual_->inputs[position];
    if (inputs_.size() < position) inputs_.resize(position);
    if (const auto* values = given.argument->get<std::vector<Value*>>();
        values && operand.arity == OperandSchema::Arity::Variadic) {
      inputs_.append(values->begin(), values->end());
      return true;
    }
    Value* value = valueOf(*given.argument, operand);
    if (operand.arity == OperandSchema::Arity::Variadic || position == inputs_.size())
      inputs_.push_back(value);
    else
      inputs_[position] = value;
    return value != nullptr;
  }

  Tensor sharedTensorOf(const Argument& argument, ElementType type) {
    const Ints* list = argument.get<Ints>();
    if (!list || list->size() > 8 || type != ElementType::Int64) return tensorOf(argument, type);
    Tensor& tensor = lists_[*list];
    if (!tensor) tensor = tensorOf(argument, type);
    return tensor;
  }

  Value* valueOf(const Argument& argument, const OperandSchema& operand) {
    if (Value* const* value = argument.get<Value*>()) return *value;
    const ElementType type = typeOfNumbers(operand, argument);
    Tensor tensor = sharedTensorOf(argument, type);
    if (!tensor) {
      refuse("cannot take its ", quote(operand.name), " as a constant of type ", nameOf(type));
      return nullptr;
    }
    // An old TopK's `k` is one number, and the input that it became is a list.
    if (written_.op == Op::TopK && written_.inputs.size() == 1)
      tensor = tensor.reshaped(std::array{int64_t{1}});
    return &graph_.constant(std::move(tensor));
  }

  /// The type that the schema fixes, else a fellow operand's, else the replaced result's, else the natural
  /// one.
  ElementType typeOfNumbers(const OperandSchema& operand, const Argument& argument) {
    if (operand.fixedType() != ElementType::Undefined) return operand.fixedType();
    ElementType natural = naturalType(argument);
    bool hasFellowValue = false;
    for (const Given& other : given_) {
      const ParameterSite site = locateParameter(written_, other.parameter, *actual_);
      if (site.kind != Site::Input || actual_->inputs[site.index].typeVariable != operand.typeVariable)
        continue;
      if (isFractional(*other.argument)) natural = ElementType::Float;
      const auto* many = other.argument->get<std::vector<Value*>>();
      Value* const* one = many && !many->empty() ? many->data() : other.argument->get<Value*>();
      if (!one || !*one) continue;
      hasFellowValue = true;
      if (const ElementType type = shapes_.elementType(**one); type != ElementType::Undefined) return type;
    }
    if (hasFellowValue) return ElementType::Undefined;
    const bool holdsIndices =
        !operand.allows(ElementType::Float) && operand.typeVariable != actual_->outputs[0].typeVariable;
    if (operand.allows(call_.resultType) && !holdsIndices) return call_.resultType;
    return operand.allows(natural) ? natural : ElementType::Float;
  }

  bool placeAttribute(const Given& given, const AttributeSchema& schema) {
    auto payload = payloadOf(*given.argument, schema.kind);
    if (!payload && schema.kind == AttributeKind::Tensor) {
      Tensor tensor = tensorOf(*given.argument,
                               isKnown(call_.resultType) ? call_.resultType : naturalType(*given.argument));
      if (tensor) payload = std::move(tensor);
    }
    if (!payload)
      return refuse("needs a constant of type ", nameOf(schema.kind), " for ", quote(schema.name),
                    " at opset ", opset_);
    // ConstantOfShape wants its one element in a list.
    if (auto* tensor = std::get_if<Tensor>(&*payload);
        tensor && written_.op == Op::ConstantOfShape && tensor->elementCount() == 1)
      *tensor = tensor->reshaped(std::array{int64_t{1}});
    attributes_.emplace_back(schema.name, *std::move(payload));
    return true;
  }

  Attribute* attribute(std::string_view name) {
    const auto found = std::ranges::find(attributes_, name, &Attribute::name);
    return found == attributes_.end() ? nullptr : &*found;
  }

  const Argument* argumentNamed(std::string_view name) const {
    for (const Given& given : given_)
      if (parameterName(written_, given.parameter) == name) return given.argument;
    return nullptr;
  }

  std::optional<Dims> shapeOfData() {
    return inputs_.empty() || !inputs_[0] ? std::nullopt : shapes_.shape(*inputs_[0]);
  }

  bool countOutputs() {
    if (written_.op == Op::Split) return countParts();
    outputCount_ = std::max<size_t>(call_.outputCount.value_or(1), actual_->minOutputs);
    return std::cmp_less_equal(outputCount_, std::min<int64_t>(actual_->maxOutputs, maxOutputs)) ||
           refuse("cannot have ", counted(outputCount_, "output"), " at opset ", opset_);
  }

  /// Split has as many outputs as its parameters say, even if the rule takes only the first.
  bool countParts() {
    const Attribute* sizes = attribute("split");
    const Argument* asked = argumentNamed("num_outputs");
    std::optional<int64_t> count = call_.outputCount;
    if (sizes) {
      count = std::ssize(*sizes->get<Ints>());
    } else if (inputs_.size() > 1) {
      if (const auto shape = shapes_.shape(*inputs_[1]);
          shape && shape->size() == 1 && shape->front().isStatic())
        count = shape->front().value();
    } else if (asked && asked->get<int64_t>()) {
      count = *asked->get<int64_t>();
    }
    if (!count || *count < 1 || *count > maxOutputs)
      return refuse("needs a known number of outputs, from 1 to ", maxOutputs);
    outputCount_ = *count;
    if (call_.outputCount.value_or(1) > 1 && call_.outputCount != outputCount_)
      return refuse("gives ", counted(outputCount_, "output"), ", not ", *call_.outputCount);
    if (sizes || inputs_.size() > 1) return !asked || refuse("takes either 'split' or 'num_outputs'");
    if (!actual_->attribute("num_outputs")) return splitsEvenly();
    if (!asked) attributes_.emplace_back("num_outputs", *count);
    return true;
  }

  /// Before opset 18, a Split without sizes could not leave a smaller last part.
  bool splitsEvenly() {
    const auto shape = shapeOfData();
    const int64_t rank = shape ? std::ssize(*shape) : 0;
    const Attribute* given = attribute("axis");
    const std::optional<int64_t> axis = fromFront(given ? *given->get<int64_t>() : 0, rank);
    const auto count = static_cast<int64_t>(outputCount_);
    if (!axis) return refuse("needs a known size along its axis at opset ", opset_);
    const Dim size = (*shape)[*axis];
    if (proveEqual(floorMod(size, count), 0) == Truth::True) return true;
    const Dim part = ceilDiv(size, count);
    if (!size.isStatic() || part.value() * (count - 1) >= size.value())
      return refuse("cannot be proven to divide ", size.str(), " into ", count, " parts");
    Ints sizes(count, part.value());
    sizes.back() = size.value() - part.value() * (count - 1);
    if (actual_->attribute("split"))
      attributes_.emplace_back("split", std::move(sizes));
    else
      inputs_.push_back(&graph_.constant(Tensor::list(sizes)));
    return true;
  }

  /// Axes could not count from the end before opset 11.
  bool makeAxesNonNegative() {
    if (written_.op == Op::Unknown || written_.op == Op::OneHot || opset_ >= 11) return true;
    std::span<int64_t> axes;
    if (Attribute* one = attribute("axis")) axes = {&std::get<int64_t>(one->payload), 1};
    if (Attribute* many = attribute("axes")) axes = std::get<Ints>(many->payload);
    const auto shape = shapeOfData();
    for (int64_t& axis : axes) {
      if (axis >= 0) continue;
      if (!shape) return refuse("needs a known rank for a negative axis at opset ", opset_);
      axis += std::ssize(*shape) + (written_.op == Op::Unsqueeze ? std::ssize(axes) : 0);
    }
    return true;
  }

  bool hasRequiredParameters() {
    for (size_t position = 0; position < std::max(actual_->inputs.size(), inputs_.size()); ++position) {
      const OperandSchema& operand = *actual_->inputAt(position);
      const bool isGiven = position < inputs_.size() && inputs_[position];
      const bool isNeeded =
          operand.arity == OperandSchema::Arity::Single || std::cmp_less(position, actual_->minInputs);
      if (!isGiven && isNeeded && operand.arity != OperandSchema::Arity::Optional)
        return refuse("needs its input ", quote(operand.name), " at opset ", opset_);
    }
    for (const AttributeSchema& schema : actual_->attributes)
      if (schema.required && !attribute(schema.name) &&
          std::ranges::count(call_.graphs, schema.name, &GraphArgument::name) == 0)
        return refuse("needs its attribute ", quote(schema.name));
    return true;
  }

  /// What this opset cannot say must be what it assumes.
  bool unplacedAreDefaults(const Node& node) {
    for (const Given& given : unplaced_)
      if (!provablySame(NodeView(node, written_).defaultOf(given.parameter), *given.argument))
        return refuse("has no ", quote(parameterName(written_, given.parameter)), " at opset ", opset_);
    return true;
  }

  const OpCall& call_;
  const OpSchema& written_;
  Graph& graph_;
  const int64_t opset_;
  Shapes& shapes_;
  Refusal& refusal_;
  ShortLists& lists_;
  const OpSchema* actual_ = nullptr;
  llvm::SmallVector<Given, 8> given_, unplaced_;
  llvm::SmallVector<Value*, 8> inputs_;
  std::vector<Attribute> attributes_;
  size_t outputCount_ = 1;
};

} // namespace

Node* lower(const OpCall& call, Graph& graph, Shapes& shapes, Refusal& refusal, ShortLists& lists) {
  return Lowering(call, graph, graph.opset(), shapes, refusal, lists).run();
}

std::optional<NodeForm> formAt(const OpCall& call, const OpSchema& actual, int64_t opset, Graph& graph,
                               Shapes& shapes, Refusal& refusal) {
  ShortLists lists;
  return Lowering(call, graph, opset, shapes, refusal, lists).formOf(actual);
}

} // namespace graft::rewrite

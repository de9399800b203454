#include "runtime/match/any_operator.h"

#include "graft/shapes.h"
#include "runtime/ir/opaque.h"
#include "runtime/match/subgraphs.h"
#include "runtime/rewrite/node_view.h"
#include "runtime/support/text.h"

namespace graft::match {
namespace {

/// The parameter of the schema that the compiler gives to any operator.
constexpr std::string_view operandsName = "*";
constexpr int64_t maxOutputs = 1 << 20;

/// A number takes the type of the input that it stands in for, unless the schema says otherwise.
ElementType typeOfOperand(Attempt& attempt, const Node& original, std::span<const Datum> operands,
                          size_t position) {
  const OperandSchema* own = original.schema() ? original.schema()->inputAt(position) : nullptr;
  if (own && isKnown(own->fixedType())) return own->fixedType();
  for (size_t other = 0; own && own->homogeneous && other < operands.size(); ++other) {
    const OperandSchema* fellow = original.schema()->inputAt(other);
    if (operands[other].value() && fellow && fellow->typeVariable == own->typeVariable)
      return attempt.facts(*operands[other].value()).elementType;
  }
  return original.input(position) ? attempt.facts(*original.input(position)).elementType
                                  : ElementType::Undefined;
}

std::optional<std::vector<Value*>> inputsFrom(Attempt& attempt, const Node& original, Datum list) {
  if (list.isUnknown()) return std::nullopt;
  const std::span<const Datum> operands = list.items();
  std::vector<Value*> inputs(operands.size());
  for (size_t position = 0; position < operands.size(); ++position) {
    const Datum operand = operands[position];
    if (operand.isNone()) continue;
    inputs[position] = operand.value()
                           ? operand.value()
                           : valueOf(attempt, operand, typeOfOperand(attempt, original, operands, position));
    if (!inputs[position]) return std::nullopt;
  }
  return inputs;
}

std::optional<Attribute> attributeFrom(const Node& original, const Named& named) {
  if (named.datum.is(Datum::Kind::Opaque))
    return named.datum.opaque()->graphs().empty() ? std::optional(*named.datum.opaque()) : std::nullopt;
  const AttributeSchema* schema = original.schema() ? original.schema()->attribute(named.name) : nullptr;
  std::optional<Attribute::Payload> payload = schema ? payloadOf(named.datum, *schema) : std::nullopt;
  return payload ? std::optional(Attribute(named.name, *std::move(payload))) : std::nullopt;
}

/// The name of an input or attribute that the draft needs and lacks, or "".
std::string_view missingParameter(const Node& draft, std::span<const rewrite::GraphArgument> graphs) {
  if (!draft.schema()) return {};
  for (size_t position = 0; position < draft.inputs().size(); ++position) {
    const OperandSchema* input = draft.schema()->inputAt(position);
    if (input && input->arity != OperandSchema::Arity::Optional && !draft.input(position)) return input->name;
  }
  for (const AttributeSchema& attribute : draft.schema()->attributes)
    if (attribute.required && !draft.attribute(attribute.name) &&
        std::ranges::count(graphs, attribute.name, &rewrite::GraphArgument::name) == 0)
      return attribute.name;
  return {};
}

/// An unknown operator that is given the same element types and attributes gives the same element types.
void declareOutputs(Attempt& attempt, const Node& original, std::span<Value* const> outputs) {
  const Node& draft = *(*llvm::find_if(outputs, [](const Value* output) { return output; }))->producer();
  const auto haveOneType = [&](const Value* a, const Value* b) {
    if (a == b || !a || !b) return a == b;
    const ElementType type = attempt.facts(*a).elementType;
    return isKnown(type) && type == attempt.facts(*b).elementType;
  };
  const auto areSame = [](const Attribute& a, const Attribute& b) {
    return a.name == b.name && a.hasSamePayload(b);
  };
  if (!std::ranges::equal(draft.inputs(), original.inputs(), haveOneType) ||
      !std::ranges::equal(draft.attributes(), original.attributes(), areSame))
    return;
  for (const auto [output, old] : llvm::zip(outputs, original.outputs()))
    if (output && old && attempt.facts(*old).isTensor() && isKnown(attempt.facts(*old).elementType))
      output->setType(Type::tensor(attempt.facts(*old).elementType));
}

Datum refuse(Attempt& attempt, const Node& original, const std::string& reason) {
  attempt.transaction().refuse(concat(original.operatorName().str(), ' ', reason),
                               rewrite::Refusal::Kind::Illegal);
  attempt.noteRefusal();
  return Datum::unknown();
}

} // namespace

Datum operandsOf(Attempt& attempt, const Node& node) {
  std::span<Value* const> inputs = node.inputs();
  while (!inputs.empty() && !inputs.back())
    inputs = inputs.first(inputs.size() - 1);
  return attempt.listOf(inputs);
}

Datum attributesOf(Attempt& attempt, const Node& node) {
  return attempt.makeList(node.attributes().size(), [&](size_t index) {
    const Attribute& attribute = node.attributes()[index];
    const Datum pair[] = {std::string_view(attribute.name), Datum(&attribute)};
    return Datum(attempt.copy<Datum>(pair));
  });
}

const Attribute* firstStatedAttribute(const Node& node) {
  if (!node.schema()) return node.attributes().empty() ? nullptr : &node.attributes().front();
  const OpSchema& schema = *node.schema();
  const rewrite::ParameterSet inputs = (rewrite::ParameterSet{1} << schema.inputs.size()) - 1;
  const std::optional<ParameterIndex> stated = rewrite::NodeView(node, schema).firstNonDefault(inputs);
  return stated ? node.attribute(parameterName(schema, *stated)) : nullptr;
}

Datum rebuild(Attempt& attempt, const Node& original, std::span<const Named> arguments, Datum outputCount) {
  std::optional<std::vector<Value*>> inputs(std::in_place);
  std::vector<Attribute> attributes;
  std::vector<rewrite::GraphArgument> graphs;
  for (const Named& named : arguments) {
    if (named.datum.isUnknown()) return Datum::unknown();
    if (named.name == operandsName)
      inputs = inputsFrom(attempt, original, named.datum);
    else if (original.schema() && !original.schema()->attribute(named.name) &&
             !original.attribute(named.name))
      return refuse(attempt, original, "has no attribute " + quote(named.name));
    else if (isGraph(named.datum))
      graphs.push_back(graphArgument(attempt, named));
    else if (std::optional<Attribute> attribute = attributeFrom(original, named))
      attributes.push_back(*std::move(attribute));
    else
      return refuse(attempt, original, "cannot be given " + quote(named.name));
  }
  const int64_t count = outputCount.isNone()       ? std::ssize(original.outputs())
                        : outputCount.isIntegral() ? outputCount.integer()
                                                   : 0;
  if (!inputs || count < 1 || count > maxOutputs) return Datum::unknown();

  // The number of outputs may be part of what a node means, as for Split, so none is left off.
  rewrite::Transaction& transaction = attempt.transaction();
  Node& draft = transaction.graph().createNode(original.operatorName(), *inputs, std::move(attributes),
                                               std::max<size_t>(count, original.outputs().size()));
  if (const std::string_view missing = missingParameter(draft, graphs); !missing.empty())
    return refuse(attempt, original, "needs " + quote(missing));
  for (size_t position = 0; position < original.outputs().size(); ++position)
    if (!original.output(position)) draft.omitOutput(position);
  const std::span<Value* const> outputs = transaction.add(draft, graphs);
  if (outputs.empty()) {
    attempt.noteRefusal();
    return Datum::unknown();
  }
  if (!draft.schema()) declareOutputs(attempt, original, outputs);
  return firstOutputs(attempt, outputs, outputCount.isNone() ? std::nullopt : std::optional<size_t>(count));
}

Datum builtin::operatorName(Match& match, Datums operands) {
  if (!operands[0].is(Datum::Kind::Operator)) return Datum::unknown();
  const Node& node = *operands[0].op().node;
  // An attribute that ONNX does not know may change the operator in any way.
  return foreignAttribute(node) ? Datum::unknown() : Attempt::of(match).fromText(node.operatorName().str());
}

} // namespace graft::match

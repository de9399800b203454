#include "runtime/rewrite/legality.h"

#include "graft/shapes.h"
#include "runtime/ir/opaque.h"
#include "runtime/schema/traits.h"
#include "runtime/shape/load_failures.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft::rewrite {
namespace {

/// Bit n stands for element type n.
using TypeSet = uint32_t;
constexpr TypeSet anyType = ~TypeSet{0};

/// The types that a value of unknown type can have in a valid model, going by the operators around it.
TypeSet possibleTypes(const Value& value, Shapes& shapes, int depth = 0) {
  constexpr int maxDepth = 4, maxUses = 8;
  if (const ElementType type = shapes.elementType(value); isKnown(type))
    return TypeSet{1} << static_cast<int>(type);
  TypeSet types = anyType;
  int usesSeen = 0;
  for (const Use& use : value.uses()) {
    if (++usesSeen > maxUses) break;
    const OpSchema* schema = use.user() ? use.user()->schema() : nullptr;
    if (const OperandSchema* operand = schema ? schema->inputAt(use.index()) : nullptr)
      types &= operand->tensorTypes;
  }
  const Node* producer = value.producer();
  const OperandSchema* result =
      producer && producer->schema() ? producer->schema()->outputAt(value.outputIndex()) : nullptr;
  if (!result) return types;
  const OperandSchema* data = producer->schema()->inputAt(0);
  if (depth < maxDepth && producer->input(0) && result->homogeneous &&
      data->typeVariable == result->typeVariable)
    types &= possibleTypes(*producer->input(0), shapes, depth + 1);
  return types & result->tensorTypes;
}

Refusal checkType(const Node& draft, const Value& value, const OperandSchema& operand, bool isInput,
                  Shapes& shapes) {
  const Facts& facts = shapes.facts(value);
  const auto illegal = [&](std::string_view what) {
    return Refusal{Refusal::Kind::Illegal,
                   concat(draft.operatorName().type, " does not allow ", what, " for ", quote(operand.name),
                          " at opset ", draft.graph().opset())};
  };
  if (facts.kind != Type::Kind::Tensor && facts.kind != Type::Kind::Unspecified)
    return operand.allowsContainers ? Refusal() : illegal(facts.str());
  if (facts.elementType != ElementType::Undefined)
    return operand.allows(facts.elementType) ? Refusal() : illegal(nameOf(facts.elementType));
  if (!isInput || operand.allowsContainers || (possibleTypes(value, shapes) & ~operand.tensorTypes) == 0)
    return {};
  return illegal(concat("every type that ", quote(value.name()), " may have"));
}

Refusal checkTypesAgree(const Node& draft, Shapes& shapes) {
  const OpSchema& schema = *draft.schema();
  for (size_t position = 1; position < draft.inputs().size(); ++position) {
    const OperandSchema& operand = *schema.inputAt(position);
    if (!draft.input(position) || !operand.homogeneous) continue;
    size_t first = 0;
    while (!draft.input(first) || schema.inputAt(first)->typeVariable != operand.typeVariable)
      ++first;
    const ElementType expected = shapes.elementType(*draft.input(first)),
                      found = shapes.elementType(*draft.input(position));
    if (expected != found && isKnown(expected) && isKnown(found))
      return {Refusal::Kind::Contradiction,
              concat(schema.name, " is given both ", nameOf(expected), " and ", nameOf(found))};
  }
  return {};
}

/// ONNX Runtime refuses to load an integer division by a constant zero, even in a branch that never runs.
bool dividesByZero(const Node& draft) {
  const Value* divisor = draft.is(Op::Div) || draft.is(Op::Mod) ? draft.input(1) : nullptr;
  return divisor && divisor->constant() && shape::holdsIntegerZero(*divisor->constant());
}

/// Min, Max, Sum and Mean broadcast only from opset 8 on.
bool mayBroadcastTooEarly(const Node& draft, Shapes& shapes) {
  const bool isVariadic = draft.is(Op::Min) || draft.is(Op::Max) || draft.is(Op::Sum) || draft.is(Op::Mean);
  if (!isVariadic || draft.schema()->sinceVersion >= 8) return false;
  const auto areEqual = [](Dim a, Dim b) { return proveEqual(a, b) == Truth::True; };
  return std::ranges::any_of(draft.inputs(), [&](const Value* input) {
    if (!input || !draft.input(0) || input == draft.input(0)) return false;
    const std::optional<Dims> first = shapes.shape(*draft.input(0)), own = shapes.shape(*input);
    return !first || !own || !std::ranges::equal(*first, *own, areEqual);
  });
}

/// ONNX Runtime does not load an empty `perm`.
bool hasEmptyPermutation(const Node& draft) {
  const auto perm = hasTrait(draft.op(), Trait::Permutation) ? draft.intsAttribute("perm") : std::nullopt;
  return perm && perm->empty();
}

} // namespace

Refusal validateDraft(const Node& draft, Shapes& shapes, bool isCopy, const OpSchema* declared) {
  const OpSchema* schema = draft.schema();
  if (const Attribute* foreign = foreignAttribute(draft))
    return {Refusal::Kind::Illegal,
            concat(draft.operatorName().type, " has no attribute ", quote(foreign->name), " at opset ",
                   draft.graph().opset(draft.operatorName().domain))};
  if (!schema && draft.operatorName().domain.empty() && (!declared || declared->op != Op::Unknown))
    return {Refusal::Kind::Illegal,
            concat(draft.operatorName().type, " does not exist at opset ", draft.graph().opset())};
  if (schema && (std::cmp_greater(draft.inputs().size(), schema->maxInputs) ||
                 std::cmp_less(draft.inputs().size(), schema->minInputs) ||
                 std::cmp_greater(draft.outputs().size(), schema->maxOutputs)))
    return {Refusal::Kind::Illegal,
            concat(schema->name, " has the wrong number of operands for opset ", draft.graph().opset())};
  if (dividesByZero(draft)) return {Refusal::Kind::Illegal, "an integer would be divided by a constant zero"};
  if (mayBroadcastTooEarly(draft, shapes))
    return {Refusal::Kind::Illegal,
            concat(schema->name, " does not broadcast at opset ", draft.graph().opset(),
                   ", and its operands cannot be proven to have one shape")};
  if (hasEmptyPermutation(draft))
    return {Refusal::Kind::Illegal, concat(schema->name, " cannot have an empty 'perm'")};

  const auto checkTypes = [&](std::span<Value* const> values, bool areInputs) {
    Refusal refusal;
    const OpSchema* signature = schema ? schema : declared;
    for (size_t position = 0; signature && position < values.size() && refusal.kind == Refusal::Kind::None;
         ++position)
      if (const OperandSchema* operand =
              areInputs ? signature->inputAt(position) : signature->outputAt(position);
          operand && values[position] && (!isCopy || isKnown(shapes.elementType(*values[position]))))
        refusal = checkType(draft, *values[position], *operand, areInputs, shapes);
    return refusal;
  };
  if (Refusal refusal = checkTypes(draft.inputs(), true); refusal.kind != Refusal::Kind::None) return refusal;
  if (Refusal refusal = schema ? checkTypesAgree(draft, shapes) : Refusal();
      refusal.kind != Refusal::Kind::None)
    return refusal;
  if (const Verdict verdict = shapes.infer(draft); verdict.isContradiction())
    return {Refusal::Kind::Contradiction,
            concat("the new ", draft.operatorName().str(), " is ill-formed: ", verdict.reason)};
  return checkTypes(draft.outputs(), false);
}

} // namespace graft::rewrite

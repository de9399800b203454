// From the data of a replacement to a transaction's nodes.
#include "graft/shapes.h"
#include "runtime/ir/numbers.h"
#include "runtime/match/any_operator.h"
#include "runtime/match/attempt.h"
#include "runtime/match/declared.h"
#include "runtime/match/instance.h"
#include "runtime/match/subgraphs.h"
#include "runtime/schema/parameters.h"

#include <algorithm>

namespace graft::match {
namespace {

using Kind = Datum::Kind;
using rewrite::Argument;

bool allAre(std::span<const Datum> items, Kind kind) {
  return std::ranges::all_of(items, [&](Datum item) { return item.is(kind); });
}

template <class T, class Read>
std::vector<T> vectorOf(std::span<const Datum> items, Read read) {
  std::vector<T> converted;
  converted.reserve(items.size());
  for (Datum item : items)
    converted.emplace_back((item.*read)());
  return converted;
}

Tensor tensorOf(std::span<const Datum> items, Tensor::Dims dims, ElementType type) {
  if (type == ElementType::String)
    return allAre(items, Kind::String) ? Tensor(dims, vectorOf<std::string>(items, &Datum::text)) : Tensor();
  if (std::ranges::all_of(items, &Datum::isIntegral))
    return tensorOfLiterals(type, dims, vectorOf<int64_t>(items, &Datum::integer));
  if (std::ranges::all_of(items, &Datum::isNumber))
    return tensorOfLiterals(type, dims, vectorOf<double>(items, &Datum::real));
  return {};
}

ElementType elementTypeOfFirst(Attempt& attempt, Datum values) {
  const Value* value = values.is(Kind::List) ? values[0].value() : values.value();
  return value ? attempt.facts(*value).elementType : ElementType::Undefined;
}

Argument listArgument(std::span<const Datum> items, const AttributeSchema* attribute) {
  const AttributeKind wanted = attribute ? attribute->kind : AttributeKind::Undefined;
  if ((!items.empty() || wanted == AttributeKind::Strings) && allAre(items, Kind::String))
    return {vectorOf<std::string>(items, &Datum::text)};
  if (wanted != AttributeKind::Floats && std::ranges::all_of(items, &Datum::isIntegral))
    return {vectorOf<int64_t>(items, &Datum::integer)};
  if (std::ranges::all_of(items, &Datum::isNumber)) return {vectorOf<double>(items, &Datum::real)};
  return {Argument::Unknown{}};
}

Argument toArgument(Datum datum, const AttributeSchema* attribute) {
  switch (datum.kind()) {
  case Kind::None: return {Argument::Absent{}};
  case Kind::Bool: return {datum.isTrue()};
  case Kind::Int: return {datum.integer()};
  case Kind::DType: return {datum.elementType()};
  case Kind::Float: return {datum.real()};
  case Kind::String: return {std::string(datum.text())};
  case Kind::Value: return {datum.value()};
  case Kind::Opaque: return {datum.opaque()};
  case Kind::List: return listArgument(datum.items(), attribute);
  default: return {Argument::Unknown{}};
  }
}

/// False if the argument is unknown.
bool addArgument(std::vector<rewrite::NamedArgument>& arguments, const OpSchema& schema, const Named& named) {
  const bool isVariadic = !schema.inputs.empty() &&
                          schema.inputs.back().arity == OperandSchema::Arity::Variadic &&
                          schema.inputs.back().name == named.name && named.datum.is(Kind::List);
  if (!isVariadic) {
    arguments.push_back({named.name, toArgument(named.datum, schema.attribute(named.name))});
    return !arguments.back().argument.isUnknown();
  }
  for (Datum operand : named.datum.items()) {
    arguments.push_back({named.name, toArgument(operand, nullptr)});
    if (operand.isNone() || arguments.back().argument.isUnknown()) return false;
  }
  return true;
}

/// The arguments of one call, with `**rest` spread out.
class Arguments {
public:
  Arguments(Items<Named> written) {
    for (const Named& named : written) {
      if (named.name == outputCount)
        outputs = named.datum;
      else if (named.name != handedOn)
        add(named);
    }
    for (const Named& named : written)
      if (named.name == handedOn) addRest(named.datum);
  }

  const Named* find(std::string_view name) const {
    const auto* found = std::ranges::find(all, name, &Named::name);
    return found == all.end() ? nullptr : found;
  }

  llvm::SmallVector<Named, 8> all;
  Datum outputs;

private:
  void add(const Named& named) {
    if (!find(named.name)) all.push_back(named);
  }

  void addRest(Datum rest) {
    if (rest.isUnknown()) add({handedOn, rest});
    for (Datum pair : rest.items())
      add({pair[0].text(), pair[1]});
  }
};

Datum defaultOf(Attempt& attempt, const AttributeSchema& attribute) {
  if (!attribute.hasDefault) return Datum::none();
  switch (attribute.kind) {
  case AttributeKind::Int: return attribute.defaultInts.front();
  case AttributeKind::Float: return {attribute.defaultFloats.front(), ElementType::Float};
  case AttributeKind::String: return attribute.defaultStrings.front();
  case AttributeKind::Ints: return attempt.listOf(attribute.defaultInts);
  case AttributeKind::Floats: return attempt.listOf(attribute.defaultFloats);
  case AttributeKind::Strings: return attempt.listOf(attribute.defaultStrings);
  default: return Datum::unknown();
  }
}

/// What the body of a declared operator is given for a call.
llvm::SmallVector<Datum> parametersOf(Attempt& attempt, const OpSchema& schema,
                                      std::span<Value* const> inputs, const Arguments& arguments) {
  llvm::SmallVector<Datum> parameters;
  for (size_t index = 0; index < schema.inputs.size(); ++index) {
    const std::span<Value* const> left = inputs.subspan(std::min(index, inputs.size()));
    if (schema.inputs[index].arity == OperandSchema::Arity::Variadic)
      parameters.push_back(attempt.listOf(left));
    else
      parameters.emplace_back(left.empty() ? nullptr : left.front());
  }
  for (const AttributeSchema& attribute : schema.attributes) {
    const Named* given = arguments.find(attribute.name);
    parameters.push_back(given && !given->datum.isNone() ? given->datum : defaultOf(attempt, attribute));
  }
  return parameters;
}

/// A call inside the function that gives an operator its meaning would never end.
bool liesInBodyOf(const Graph& graph, const OpSchema& schema) {
  return graph.function() && namesOperator(graph.function()->name(), schema);
}

bool isReference(Datum datum) { return datum.is(Kind::Opaque) && datum.opaque()->isReference(); }

/// The element type that a number would get as this input. Undefined where the transaction would have to
/// guess.
ElementType typeOfInput(Attempt& attempt, const OpSchema& schema, const OperandSchema& input,
                        const Arguments& arguments) {
  ElementType type = input.fixedType();
  for (const OperandSchema& fellow : schema.inputs)
    if (const Named* given = arguments.find(fellow.name);
        given && !isKnown(type) && fellow.typeVariable == input.typeVariable)
      type = elementTypeOfFirst(attempt, given->datum);
  return type;
}

/// In a body that is to become a function, an attribute that stands for an input is read by a Constant node.
Datum resolveReference(Attempt& attempt, const OpSchema& schema, const Named& named,
                       const Arguments& arguments) {
  const std::optional<ParameterIndex> parameter = findParameter(schema, named.name);
  // Split's attributes decide how many outputs it has.
  if (!parameter || schema.op == Op::Split) return Datum::unknown();
  const OperandSchema* input = asInput(schema, *parameter);
  if (!input) return named.datum;

  Value* value =
      readReference(attempt, *named.datum.opaque(), typeOfInput(attempt, schema, *input, arguments));
  return value ? Datum(value) : Datum::unknown();
}

Datum buildCall(Attempt& attempt, const Operator& op, const Arguments& arguments,
                std::optional<size_t> outputs, Datum replaced) {
  const OpSchema& schema = op.schema();
  if (op.declared && liesInBodyOf(attempt.graph(), schema)) return Datum::unknown();
  std::vector<rewrite::NamedArgument> converted;
  converted.reserve(arguments.all.size());
  std::vector<rewrite::GraphArgument> graphs;
  for (Named named : arguments.all) {
    const AttributeSchema* attribute = isGraph(named.datum) ? schema.attribute(named.name) : nullptr;
    if (attribute && attribute->kind == AttributeKind::Graph) {
      graphs.push_back(graphArgument(attempt, named));
      continue;
    }
    if (isReference(named.datum)) named.datum = resolveReference(attempt, schema, named, arguments);
    if (!addArgument(converted, schema, named)) return Datum::unknown();
  }

  std::optional<std::vector<Value*>> meaning;
  const auto body = [&](std::span<Value* const> inputs) {
    const llvm::SmallVector<Datum> parameters = parametersOf(attempt, schema, inputs, arguments);
    return meaning = buildBody(attempt, *op.declared, Datums(parameters));
  };
  rewrite::OpCall call{&schema, converted, outputs, elementTypeOfFirst(attempt, replaced),
                       attempt.rule() && attempt.rule()->namesOpsets};
  const bool hasBody = op.declared && op.declared->body;
  if (hasBody) call.buildBody = body;
  call.graphs = graphs;

  const std::span<Value* const> results = attempt.transaction().build(call);
  if (results.empty()) {
    attempt.noteRefusal();
    return Datum::unknown();
  }
  if (hasBody && attempt.inlinesBodies) return meaning ? attempt.listOf(*meaning) : Datum::unknown();
  return graphs.empty() ? attempt.listOf(results) : firstOutputs(attempt, results, outputs);
}

bool addReplacement(Attempt& attempt, Datum target, Datum with, bool readsTarget) {
  if (target.isNone() || with.isNone()) return true;
  if (target.is(Kind::List)) {
    if (!Match::hasLength(with, target.items().size())) return false;
    for (size_t index = 0; index < target.items().size(); ++index)
      if (!addReplacement(attempt, target.items()[index], with.items()[index], readsTarget)) return false;
    return true;
  }
  if (!target.value()) return false;
  Value* value =
      with.value() ? with.value() : makeConstant(attempt, with, elementTypeOfFirst(attempt, target));
  if (value) attempt.replacements.push_back({target.value(), value, readsTarget});
  return value != nullptr;
}

} // namespace

std::optional<Attribute::Payload> payloadOf(Datum datum, const AttributeSchema& attribute) {
  return rewrite::payloadOf(toArgument(datum, &attribute), attribute.kind);
}

Value* valueOf(Attempt& attempt, Datum operand, ElementType type) {
  if (operand.value()) return operand.value();
  const std::span<const Datum> items = operand.is(Kind::List) ? operand.items() : std::span(&operand, 1);
  const auto has = [&](Kind kind) { return std::ranges::count(items, kind, &Datum::kind) != 0; };
  if (!isKnown(type))
    type = has(Kind::Float)    ? ElementType::Float
           : has(Kind::Bool)   ? ElementType::Bool
           : has(Kind::String) ? ElementType::String
                               : ElementType::Int64;
  return makeConstant(attempt, operand, type);
}

Value* makeConstant(Attempt& attempt, Datum contents, ElementType type) {
  if (!isKnown(type)) return nullptr;
  const bool isList = contents.is(Kind::List);
  const std::span<const Datum> items = isList ? contents.items() : std::span<const Datum>(&contents, 1);
  const auto length = static_cast<int64_t>(items.size());
  Tensor tensor = tensorOf(items, Tensor::Dims(&length, isList ? 1 : 0), type);
  return tensor ? &attempt.transaction().constant(std::move(tensor)) : nullptr;
}

std::optional<std::vector<Value*>> buildBody(Attempt& attempt, const DeclaredOperator& declared,
                                             Datums parameters) {
  const Datum result = declared.body(attempt, declared, parameters);
  if (result.value()) return std::vector{result.value()};
  if (!result.is(Kind::List) || !allAre(result.items(), Kind::Value)) return std::nullopt;
  return vectorOf<Value*>(result.items(), &Datum::value);
}

Datum Match::build(const Operator& op, Items<Named> arguments, Datum replaced) {
  const Datum results = buildCall(Attempt::of(*this), op, arguments, 1, replaced);
  return results.isUnknown() ? results : results[0];
}

Datum Match::buildAll(const Operator& op, Items<Named> arguments, Datum replaced) {
  const Arguments spread(arguments);
  const Datum count = spread.outputs;
  if (count.isNone()) return buildCall(Attempt::of(*this), op, spread, std::nullopt, replaced);
  if (!count.isIntegral() || count.integer() < 1) return Datum::unknown();
  return buildCall(Attempt::of(*this), op, spread, count.integer(), replaced);
}

Datum Match::buildLike(Datum node, Items<Named> arguments) {
  const Arguments spread(arguments);
  if (!node.is(Kind::Operator)) return Datum::unknown();
  return rebuild(Attempt::of(*this), *node.op().node, spread.all, spread.outputs);
}

bool Match::replace(Datum target, Datum with, bool readsTarget) {
  Attempt& attempt = Attempt::of(*this);
  if (addReplacement(attempt, target, with, readsTarget)) return true;
  attempt.replacements.clear();
  return false;
}

bool Match::commit() {
  Attempt& attempt = Attempt::of(*this);
  if (attempt.onMatch) {
    const bool isDone = attempt.onMatch();
    attempt.replacements.clear();
    return isDone;
  }
  const auto isSpent = [&](const rewrite::Replacement& each) {
    return attempt.rewritten.contains(each.old) ||
           (each.readsTarget && each.old->id() >= attempt.firstNewValueId);
  };
  if (!attempt.fault.empty() || (attempt.isOnce() && std::ranges::any_of(attempt.replacements, isSpent)))
    attempt.replacements.clear();
  if (attempt.replacements.empty()) return false;
  llvm::SmallVector<rewrite::MatchedNode, 16> matched;
  for (const Claim& claim : attempt.claims)
    if (claim.role != Claim::Role::Root) matched.push_back({claim.node, claim.role == Claim::Role::Shared});
  const Node* step = attempt.stepInTheWay();
  if (step) attempt.transaction().refuse("it changes rounding, and the result reaches " + step->place());
  const rewrite::Author author{attempt.table()->name, attempt.lowers || attempt.table()->isLowering};
  const bool committed = !step && attempt.transaction().commit(matched, attempt.replacements, author);
  if (!committed) attempt.noteRefusal();
  for (const rewrite::Replacement& replacement : attempt.replacements)
    if (committed && replacement.readsTarget && attempt.isOnce()) attempt.rewritten.insert(replacement.old);
  attempt.replacements.clear();
  return committed;
}

} // namespace graft::match

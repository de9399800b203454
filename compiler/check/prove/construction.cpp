// Nodes, of the original and of the replacement.
#include "compiler/check/prove/evaluator.h"
#include "runtime/ir/numbers.h"
#include "runtime/ops/meanings/meaning.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace graft::check::prove {
namespace {

using Kind = Item::Kind;
using Side = Call::Side;

void requireOneMeaning(const OpSchema& schema, sema::OpsetSet opsets) {
  for (int opset = 1; opset <= latestOpset; ++opset)
    if (opsets.contains(opset) &&
        meaningSince(schema.op, opset) != meaningSince(schema.op, schema.sinceVersion) &&
        findSchema(schema.op, opset))
      throw Unsupported{concat(schema.name, " means something else at opset ", opset)};
}

/// A declared operator's body is its meaning.
bool applyBody(Scene& scene, const sema::DeclaredOperator& declared, Call& call) {
  Items parameters;
  for (const OperandSchema& input : call.schema.inputs) {
    Items operands;
    for (const auto& [name, array] : call.arguments)
      if (name == input.name) operands.emplace_back(*array);
    const bool isVariadic = input.arity == OperandSchema::Arity::Variadic;
    parameters.push_back(isVariadic ? operands : operands.empty() ? Item(Kind::None) : operands[0]);
  }
  for (const auto& [attribute, type] : llvm::zip(call.schema.attributes, declared.attributeTypes)) {
    Array* given = call.find(attribute.name) ? call.find(attribute.name) : defaultOf(call.world, attribute);
    parameters.push_back(given ? Item::ofAttribute(*given, type) : Kind::None);
  }
  const Item result = Evaluator(scene, {}, call.side).call(*declared.body, std::move(parameters));
  for (const Item& each : result.is(Kind::List) ? result.items() : std::span(&result, 1)) {
    if (!each.is(Kind::Value) || each.array->items)
      throw Unsupported{concat("the body of ", call.schema.name, " is unknown for some operands")};
    Array& inner = *each.array;
    call.require(inner.runs && inner.granted);
    call.give(inner.type, inner.dims(), [&inner](const Terms& index) { return inner.at(index); });
  }
  return true;
}

bool applyMeaning(Scene& scene, const sema::Operator& op, Call& call) {
  const OpSchema& schema = call.schema;
  if (op.any) throw Unsupported{"it stands for any operator"};
  if (op.declared && !op.declared->body) throw Unsupported{concat(schema.name, " has no body")};
  const ops::Meaning meaning = op.declared ? nullptr : ops::meaningOf(schema);
  if (!op.declared && !meaning) throw Unsupported{concat(schema.name, " has no stated meaning")};
  if (!call.checkInputTypes()) return false;
  if (op.declared) return applyBody(scene, *op.declared, call);
  requireOneMeaning(schema, scene.setting.opsets);
  meaning(call);
  const auto mayBeFloat = [](const Argument& argument) {
    return !argument.array->type.isSurely(~floatTypes());
  };
  const bool onlyMoves = hasTrait(schema.op, Trait::Movement) || hasTrait(schema.op, Trait::ShapeReader);
  if (!onlyMoves && (llvm::any_of(call.arguments, mayBeFloat) || mayBeFloat({"", call.results[0]})))
    call.world.usesReals = true;
  return call.checkOutputTypes();
}

std::span<const Item> flattened(const Item& item) {
  return item.is(Kind::List) ? item.items() : std::span(&item, 1);
}

ElementType naturalType(const Item& item) {
  for (const Item& each : flattened(item)) {
    if (each.isFloat) return ElementType::Float;
    if (each.is(Kind::Bool) || each.is(Kind::Text))
      return each.is(Kind::Bool) ? ElementType::Bool : ElementType::String;
  }
  return ElementType::Int64;
}

/// The arguments of a new node, on their way from items to arrays.
class Arguments {
public:
  Arguments(World& world, const OpSchema& schema) : world_(world), schema_(schema) {}

  bool has(ParameterIndex parameter) const { return llvm::is_contained(mentioned_, parameter); }

  /// False if the item is unknown.
  bool add(ParameterIndex parameter, const Item& item) {
    mentioned_.push_back(parameter);
    const OperandSchema* input = asInput(schema_, parameter);
    const bool isVariadic = input && input->arity == OperandSchema::Arity::Variadic;
    for (const Item& each : isVariadic ? flattened(item) : std::span(&item, 1)) {
      if (each.isUnknown() || (isVariadic && each.is(Kind::None))) return false;
      if (!each.is(Kind::None)) given_.emplace_back(parameter, each);
    }
    return true;
  }

  /// False if the operator lacks one of the parameters.
  bool addRest(const Item::Rest& rest) {
    for (const auto& [name, array] : rest.arguments) {
      const std::optional<ParameterIndex> parameter = findParameter(schema_, name);
      if (parameter && has(*parameter)) continue;
      if (rest.schema != &schema_ && isLeftOut(*rest.schema, name, *array)) continue;
      if (!parameter) return false;
      given_.emplace_back(*parameter, *array);
    }
    return true;
  }

  /// Nothing if a number does not fit its type.
  std::optional<std::vector<Argument>> finish(const std::optional<OpenType>& resultType) {
    llvm::stable_sort(given_, llvm::less_first());
    std::vector<Argument> arguments;
    for (const auto& [parameter, item] : given_) {
      const OperandSchema* input = asInput(schema_, parameter);
      Array* array = item.array ? item.array
                     : input    ? constantOf(world_, item, typeFor(*input, resultType))
                                : attributeOf(*asAttribute(schema_, parameter), item, resultType);
      if (!array) return std::nullopt;
      arguments.push_back({parameterName(schema_, parameter), array});
    }
    return arguments;
  }

private:
  /// A pattern states every attribute that has a default. Its node may lack it, and another operator may then
  /// have another default.
  bool isLeftOut(const OpSchema& source, std::string_view name, Array& value) {
    const AttributeSchema* attribute = source.attribute(name);
    if (attribute && proseDefault(source, *findParameter(source, name)) != ProseDefault::None &&
        hasTrait(source.op, Trait::SlidingWindow) &&
        !(hasTrait(schema_.op, Trait::SlidingWindow) && schema_.attribute(name)))
      throw Unsupported{concat("it hands ", quote(name), " on to ", schema_.name)};
    Array* usual = attribute ? defaultOf(world_, *attribute) : nullptr;
    if (!usual || world_.choose(2) == 0) return false;
    if (holdsElementType(*attribute))
      value.type.assumeSame(usual->type);
    else
      world_.assume(equal(value.flat(), usual->flat()));
    return true;
  }

  /// The type that the schema fixes, else a fellow operand's, else the replaced result's, else the natural
  /// one.
  OpenType typeFor(const OperandSchema& input, const std::optional<OpenType>& resultType) const {
    if (isKnown(input.fixedType())) return input.fixedType();
    ElementType natural = ElementType::Undefined;
    for (const auto& [parameter, item] : given_) {
      const OperandSchema* fellow = asInput(schema_, parameter);
      if (!fellow || fellow->typeVariable != input.typeVariable) continue;
      if (item.array) return item.array->type;
      if (natural != ElementType::Float) natural = naturalType(item);
    }
    const bool holdsIndices =
        !input.allows(ElementType::Float) && input.typeVariable != schema_.outputs[0].typeVariable;
    if (resultType && !holdsIndices && resultType->isIn(world_, input.tensorTypes)) return *resultType;
    return input.allows(natural) ? natural : ElementType::Float;
  }

  Array* attributeOf(const AttributeSchema& attribute, const Item& item,
                     const std::optional<OpenType>& resultType) const {
    if (item.is(Kind::Type)) return &world_.scalar(*item.type, 0);
    if (attribute.kind == AttributeKind::Tensor)
      return constantOf(world_, item, resultType.value_or(naturalType(item)));
    if (holdsElementType(attribute)) throw Unsupported{"it gives an element type as a number"};
    const bool isFloat = attribute.kind == AttributeKind::Float || attribute.kind == AttributeKind::Floats;
    const std::optional<Terms> numbers =
        Item(Items(flattened(item).begin(), flattened(item).end())).numbers();
    if (!numbers) return nullptr;
    const ElementType type = isFloat ? ElementType::Float : ElementType::Int64;
    return item.is(Kind::List) ? &world_.list(type, *numbers) : &world_.scalar(type, numbers->front());
  }

  World& world_;
  const OpSchema& schema_;
  std::vector<ParameterIndex> mentioned_;
  std::vector<std::pair<ParameterIndex, Item>> given_;
};

size_t outputCountOf(World& world, const OpSchema& schema, const std::vector<Argument>& arguments) {
  for (const auto& [name, array] : arguments) {
    if (array->isIllFormed) throw Unsupported{"the number of outputs is not known"};
    if (name == "split") return world.bounded(array->count());
    if (name == "num_outputs") return world.bounded(array->at({}));
  }
  throw Unsupported{concat("the number of outputs of ", schema.name, " is not known")};
}

} // namespace

TypeSet typesHolding(Term number) {
  thread_local llvm::DenseMap<const TermNode*, TypeSet> known;
  const auto [entry, isNew] = known.try_emplace(number.node());
  const double value = number->number.toDouble() * (number.is(Term::Kind::Infinity) ? HUGE_VAL : 1);
  if (isNew)
    entry->second = typesWhere([&](ElementType type) {
      if (isInteger(type) || type == ElementType::Bool)
        return number->sort == Sort::Integer && rangeOf(type).holds(number->range);
      return isFloat(type) ? encodeLiteral(type, value).has_value() : type != ElementType::String;
    });
  return entry->second;
}

Array* constantOf(World& world, const Item& item, const OpenType& type) {
  if (item.array) return item.array;
  Terms numbers;
  Term fits = truth(true);
  for (const Item& each : flattened(item)) {
    if (each.is(Kind::Text)) throw Unsupported{"it builds a constant of strings"};
    if (!each.is(Kind::Number) && !each.is(Kind::Bool)) return nullptr;
    Term& number = numbers.emplace_back(world.simplify(each.number()));
    if (number.is(Term::Kind::Number) || number.is(Term::Kind::Infinity)) {
      if (!type.isIn(world, typesHolding(number))) return nullptr;
    } else if (type.isIn(world, integerTypes() | only(ElementType::Bool))) {
      fits = fits && equal(number, floor(number)) && isIn(number, rangeOf(type.decided(world)));
      number = floor(number);
    }
  }
  if (!type.isSurely(~floatTypes())) world.usesReals = true;
  Array& made = item.is(Kind::List) ? world.list(type, numbers) : world.scalar(type, numbers[0]);
  made.granted = fits;
  made.isConstant = truth(true);
  return &made;
}

std::optional<std::vector<Array*>> applyOperator(Scene& scene, const sema::Operator& op, Side side,
                                                 std::vector<Argument> arguments, size_t outputCount) {
  Call call(scene.world, *op.schema, side, std::move(arguments), outputCount);
  try {
    for (const Argument& argument : call.arguments)
      if (argument.array->isIllFormed) throw IllFormed{};
    if (!applyMeaning(scene, op, call)) return std::nullopt;
  } catch (const IllFormed&) {
    call.results.assign(outputCount, &scene.world.illFormed());
  }
  if (call.results.size() < outputCount)
    throw Unsupported{concat("a later output of ", op.schema->name, " has no stated meaning")};
  for (Array* result : call.results) {
    result->runs = result->runs && call.runs;
    for (const Argument& argument : call.arguments) {
      result->runs = result->runs && argument.array->runs;
      result->granted = result->granted && argument.array->granted;
    }
  }
  return call.results;
}

Item Evaluator::build(const Expr& expr) {
  const sema::Construction& construction = expr.construction;
  const OpSchema& schema = *construction.op.schema;
  Arguments written(world_, schema);
  for (const auto& [parameter, value] : construction.arguments)
    if (!written.add(parameter, evaluate(*value))) return {};
  if (construction.rests.size() > 1) throw Unsupported{"it hands on several rests"};
  for (const sema::VariableId id : construction.rests)
    if (const Item rest = variable(id); rest.rest && !written.addRest(*rest.rest)) return {};

  std::optional<OpenType> resultType;
  if (const Expr* target = scene_.setting.targets.lookup(&expr))
    if (const Item old = evaluate(*target); !flattened(old).empty() && flattened(old)[0].array)
      resultType = flattened(old)[0].array->type;
  std::optional<std::vector<Argument>> arguments = written.finish(resultType);
  const Item stated = construction.outputCount ? evaluate(*construction.outputCount) : Kind::None;
  if (!arguments || stated.isUnknown()) return {};

  const bool isList = expr.type.is(sema::Type::Kind::List);
  const int64_t count = !isList                 ? 1
                        : stated.is(Kind::None) ? outputCountOf(world_, schema, *arguments)
                                                : world_.bounded(stated.term);
  const auto results =
      count > 0 ? applyOperator(scene_, construction.op, side_, *std::move(arguments), count) : std::nullopt;
  if (!results) return {};
  Items items;
  for (Array* result : std::span(*results).first(count))
    items.emplace_back(*result);
  return isList ? items : items[0];
}

} // namespace graft::check::prove

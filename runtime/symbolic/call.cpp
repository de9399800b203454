#include "runtime/symbolic/call.h"

#include "runtime/schema/parameters.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::symbolic {
namespace {

constexpr int64_t longestList = 64;

} // namespace

TypeSet allowedTypes(const OpSchema& schema, const OperandSchema& operand) {
  // The schema does not say what a sequence holds.
  TypeSet types = operand.tensorTypes == 0 ? allTypes : operand.tensorTypes;
  if (schema.op == Op::Unknown) return types;
  thread_local llvm::DenseMap<const OperandSchema*, TypeSet> known;
  if (const TypeSet found = known.lookup(&operand)) return found;
  for (const OpSchema& version : schemaVersions(schema.op)) {
    if (findSchema(schema.op, std::max(version.sinceVersion, 7)) != &version) continue;
    for (const std::span<const OperandSchema> operands : {version.inputs, version.outputs})
      for (const OperandSchema& other : operands)
        if (other.name == operand.name) types |= other.tensorTypes;
  }
  return known[&operand] = types;
}

Array* defaultOf(World& world, const AttributeSchema& attribute) {
  if (!attribute.hasDefault) return nullptr;
  if (holdsElementType(attribute)) {
    const ElementType type{static_cast<int32_t>(attribute.defaultInts[0])};
    return isKnown(type) ? &world.scalar(type, 0) : nullptr;
  }
  Terms items(attribute.defaultInts.begin(), attribute.defaultInts.end());
  for (const float number : attribute.defaultFloats)
    items.push_back(Rational::written(number));
  for (const std::string_view string : attribute.defaultStrings)
    items.push_back(text(string));
  const ElementType type = attribute.defaultFloats.empty() ? ElementType::Int64 : ElementType::Float;
  return attribute.kind < AttributeKind::Floats ? &world.scalar(type, items[0]) : &world.list(type, items);
}

bool Call::hasTypeIn(const OpenType& type, TypeSet types) {
  if (side == Side::New) return type.isIn(world, types);
  type.assumeIn(types);
  return true;
}

const Array* Call::firstOfType(std::string_view typeVariable) const {
  for (const OperandSchema& operand : schema.inputs)
    if (const Array* given = operand.typeVariable == typeVariable ? find(operand.name) : nullptr)
      return given;
  return nullptr;
}

bool Call::checkInputTypes() {
  for (const auto& [name, array] : arguments) {
    const OperandSchema* operand = asInput(schema, *findParameter(schema, name));
    if (!operand) continue;
    if (!array->items && !hasTypeIn(array->type, allowedTypes(schema, *operand))) return false;
    if (!operand->homogeneous) continue;
    const OpenType& first = firstOfType(operand->typeVariable)->type;
    if (side == Side::Original)
      array->type.assumeSame(first);
    else
      require(array->type.isSame(world, first));
  }
  return true;
}

bool Call::checkOutputTypes() {
  for (const auto& [position, result] : llvm::enumerate(results))
    if (!result->items && !hasTypeIn(result->type, allowedTypes(schema, *schema.outputAt(position))))
      return false;
  return true;
}

Array* Call::find(std::string_view name) const {
  const auto found = std::ranges::find(arguments, name, &Argument::name);
  return found == arguments.end() ? nullptr : found->array;
}

Array* Call::findInput(size_t position) const {
  return position < schema.inputs.size() ? find(schema.inputs[position].name) : nullptr;
}

Array& Call::input(size_t position) {
  require(findInput(position) != nullptr);
  return *findInput(position);
}

std::vector<Array*> Call::variadic() const {
  std::vector<Array*> operands;
  for (const auto& [name, array] : arguments)
    if (name == schema.inputs.back().name) operands.push_back(array);
  return operands;
}

Term Call::scalar(std::string_view name) {
  Array* given = find(name);
  if (const AttributeSchema* attribute = given ? nullptr : schema.attribute(name))
    given = defaultOf(world, *attribute);
  require(given != nullptr);
  if (!given->hasRank()) given->takesRank(world.choose(2));
  require(given->rank() <= 1);
  require(equal(given->count(), 1));
  return given->at(Terms(given->rank(), 0));
}

bool Call::flag(std::string_view name) {
  if (!schema.attribute(name)) return false;
  const Term value = scalar(name);
  require(isIn(value, {0, 1}));
  return world.branch(equal(value, 1));
}

std::string_view Call::option(std::string_view name, std::initializer_list<std::string_view> options) {
  if (!schema.attribute(name)) return *options.begin();
  const Term value = scalar(name);
  for (const std::string_view option : options)
    if (world.branch(equal(value, text(option)))) return option;
  require(false);
  return {};
}

Terms Call::list(std::string_view name) {
  Array* given = find(name);
  require(given != nullptr);
  // Exporters write one axis as a scalar, and ONNX Runtime takes it for some operators.
  const bool mayBeScalar = ignoresRankOfOneElement(schema, *findParameter(schema, name));
  if (mayBeScalar && !given->hasRank()) given->takesRank(1 - world.choose(2));
  if (mayBeScalar && given->rank() == 0) return given->flat();
  const Term length = dims(*given, 1)[0];
  if (!length.is(Term::Kind::Number) && side == Side::Original) world.valueIn(length, 0, world.limits.rank);
  if (world.bounded(length) > longestList) throw Unsupported{"a list is too long"};
  return given->flat();
}

Terms Call::list(std::string_view name, size_t length) {
  Array* given = find(name);
  require(given != nullptr);
  require(equal(dims(*given, 1)[0], length));
  Terms items;
  while (items.size() < length)
    items.push_back(given->at({items.size()}));
  return items;
}

size_t Call::axis(Term axis, size_t rank) {
  if (side == Side::Original)
    world.assume(isPosition(axis, rank));
  else
    require(world.branch(isPosition(axis, rank)));
  return world.valueIn(fromFront(axis, rank), 0, static_cast<int64_t>(rank) - 1);
}

std::vector<size_t> Call::axes(const Terms& axes, size_t rank) {
  require(axes.size() <= rank);
  std::vector<size_t> found;
  for (const Term each : axes) {
    const size_t next = axis(each, rank);
    require(!llvm::is_contained(found, next));
    found.push_back(next);
  }
  return found;
}

std::vector<bool> Call::axisSet(const Terms& axes, size_t rank, bool mayRepeat) {
  for (const Term each : axes)
    require(isPosition(each, rank));
  std::vector<bool> listed;
  for (size_t axis = 0; axis < rank; ++axis) {
    Term isListed = truth(false);
    for (const Term each : axes)
      isListed = isListed || equal(fromFront(each, rank), axis);
    listed.push_back(world.branch(isListed));
  }
  if (std::cmp_less(llvm::count(listed, true), axes.size()))
    require(mayRepeat ? World::followsRuntime() : truth(false));
  return listed;
}

Terms Call::dims(Array& array, size_t rank) {
  require(array.takesRank(rank));
  return array.dims();
}

Terms Call::broadcast(const Terms& a, const Terms& b) {
  Terms result = a.size() >= b.size() ? a : b;
  for (auto [size, left, right] : llvm::zip(llvm::reverse(result), llvm::reverse(a), llvm::reverse(b))) {
    require(equal(left, 1) || equal(right, 1) || equal(left, right));
    size = choice(equal(left, 1), right, left);
  }
  return world.simplify(result);
}

void Call::require(Term condition) {
  if (side == Side::Original) return world.assume(condition);
  runs = runs && world.simplify(condition);
  if (runs.isFalse()) throw IllFormed{};
}

void Call::require(bool holds) { require(truth(holds)); }

void Call::requireOfEach(Array& array, const Predicate& holds) {
  const std::optional<int64_t> count = array.count().toInteger();
  if (count == 0) return;
  if (count && *count <= longestList) {
    for (const Term element : array.flat())
      require(holds(element));
  } else if (side == Side::Original) {
    array.assumeOfEach(holds);
    // That counts only for elements that are read. The first and the last often say enough about sizes.
    Terms last = array.dims();
    for (Term& size : last)
      size = size - 1;
    array.at(Terms(last.size(), 0));
    array.at(last);
  } else {
    const Terms index = world.freshIndex(array.rank());
    require(implies(isWithin(index, array.dims()), holds(array.at(index))));
  }
}

void Call::give(Terms dims, Elements elements) {
  const OperandSchema& output = *schema.outputAt(results.size());
  const Array* fellow = firstOfType(output.typeVariable);
  if (!fellow && !isKnown(output.fixedType()))
    throw Unsupported{concat("the type of a result of ", schema.name, " is not stated")};
  give(fellow ? fellow->type : output.fixedType(), std::move(dims), std::move(elements));
}

void Call::give(OpenType type, Terms dims, Elements elements) {
  give(world.array(std::move(type), std::move(dims), std::move(elements)));
}

void Call::give(Array& result) {
  if (side == Side::Original && !result.items) {
    if (std::cmp_greater(result.rank(), world.limits.rank)) throw DeadEnd{};
    for (const Term size : result.dims())
      world.assume(size <= mostSize);
  }
  results.push_back(&result);
}

} // namespace graft::symbolic

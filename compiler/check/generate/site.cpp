#include "compiler/check/generate/site.h"

#include "compiler/check/generate/data.h"
#include "runtime/schema/traits.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <numeric>

namespace graft::check {
namespace {

using Others = sema::NodePattern::Others;
using Where = ParameterSite::Kind;

template <class T, class Read>
std::vector<T> vectorOf(Binding list, Read read) {
  std::vector<T> items;
  for (const Binding& item : list.items())
    items.push_back(T(read(item)));
  return items;
}

int64_t integerOf(const Binding& term) { return term.isIntegral() ? term.integer() : 0; }
double realOf(const Binding& term) { return term.isNumber() ? term.real() : 0; }
std::string_view textOf(const Binding& term) { return term.is(Binding::Kind::String) ? term.text() : ""; }
Binding single(Binding term) { return term.is(Binding::Kind::List) ? term[0] : term; }

std::optional<Attribute::Payload> payloadOf(AttributeKind kind, Binding term) {
  if (term.isUnknown() || term.isNone()) return std::nullopt;
  switch (kind) {
  case AttributeKind::Int: return integerOf(single(term));
  case AttributeKind::Float: return static_cast<float>(realOf(single(term)));
  case AttributeKind::String: return std::string(textOf(single(term)));
  case AttributeKind::Ints: return vectorOf<int64_t>(term, integerOf);
  case AttributeKind::Floats: return vectorOf<float>(term, realOf);
  case AttributeKind::Strings: return vectorOf<std::string>(term, textOf);
  default: return std::nullopt;
  }
}

} // namespace

Site::Site(Generator& generator, const sema::NodePattern& pattern, const Constraint& constraint)
    : generator(generator),
      choices(generator.choices),
      sampler(generator.sampler),
      constraint(constraint),
      pattern_(pattern),
      written_(*pattern.op.schema),
      actual_(op() == Op::Unknown ? &written_ : findSchema(op(), opset())),
      inputs_(written_.inputs.size()) {
  if (!actual_ || actual_->deprecated) generator.fail();
}

const sema::Slot* Site::slotOf(ParameterIndex parameter) const {
  for (const sema::ParameterPattern& mentioned : pattern_.parameters)
    if (mentioned.parameter == parameter) return &mentioned;
  return nullptr;
}

const OperandSchema* Site::operandOf(ParameterIndex parameter) const {
  const ParameterSite site = siteOf(parameter);
  return site.kind == Where::Input ? &actual_->inputs[site.index] : asInput(written_, parameter);
}

bool Site::isRequired(ParameterIndex parameter) const {
  const ParameterSite site = siteOf(parameter);
  if (required_ >> parameter & 1) return true;
  if (site.kind == Where::Input) return actual_->inputs[site.index].arity != OperandSchema::Arity::Optional;
  return site.kind == Where::Attribute && actual_->attributes[site.index].required;
}

bool Site::allows(std::string_view name) const {
  const auto parameter = findParameter(written_, name);
  return parameter && siteOf(*parameter).kind != Where::Missing &&
         (slotOf(*parameter) || pattern_.others != Others::MustBeDefault);
}

bool Site::demands(std::string_view name) const {
  const auto parameter = findParameter(written_, name);
  return parameter && slotOf(*parameter) && !slotOf(*parameter)->optional;
}

std::optional<int64_t> Site::length(std::string_view name) const {
  const auto parameter = findParameter(written_, name);
  return parameter && slotOf(*parameter) ? generator.lengthOf(*slotOf(*parameter)->pattern) : std::nullopt;
}

void Site::require(std::string_view name) {
  if (const auto parameter = findParameter(written_, name)) required_ |= uint64_t{1} << *parameter;
}

void Site::omit(std::string_view name) {
  const auto parameter = findParameter(written_, name);
  if (!parameter) return;
  settled_ |= uint64_t{1} << *parameter;
  if (const sema::Slot* slot = slotOf(*parameter))
    for (const sema::VariableId variable : slot->noneIfAbsent)
      generator.bind(variable, Binding::none());
}

Site::Presence Site::choosePresence(ParameterIndex parameter, Binding usual) {
  const sema::Slot* slot = slotOf(parameter);
  const bool canBeGiven = siteOf(parameter).kind != Where::Missing;
  const bool isDefaulted = hasDefault(written_, parameter) && !usual.isNone();
  if (slot && isDefaulted) return canBeGiven && choices.chance(0.75) ? Presence::Proposed : Presence::Usual;
  if (isRequired(parameter) || (slot && !slot->optional)) return Presence::Proposed;
  if (!canBeGiven) return Presence::Absent;
  if (slot || pattern_.others != Others::MustBeDefault)
    return choices.chance(0.6) ? Presence::Proposed : Presence::Absent;
  return isDefaulted && choices.chance(0.3) ? Presence::Usual : Presence::Absent;
}

Binding Site::schemaDefault(ParameterIndex parameter) {
  const AttributeSchema* attribute = asAttribute(written_, parameter);
  if (!attribute || !attribute->hasDefault) return Binding::none();
  switch (attribute->kind) {
  case AttributeKind::Int:
    return holdsElementType(*attribute) && attribute->defaultInts[0] != 0
               ? Binding(static_cast<ElementType>(attribute->defaultInts[0]))
               : Binding(attribute->defaultInts[0]);
  case AttributeKind::Float: return {attribute->defaultFloats[0], ElementType::Float};
  case AttributeKind::String: return attribute->defaultStrings[0];
  case AttributeKind::Ints: return generator.listOf(attribute->defaultInts);
  case AttributeKind::Floats: return generator.listOf(attribute->defaultFloats);
  case AttributeKind::Strings: return generator.listOf(attribute->defaultStrings);
  default: return Binding::none();
  }
}

bool Site::means(Binding given, Binding usual) {
  if (const Value* value = given.value()) {
    if (!value->constant()) return false;
    given = generator.contentsOf(value);
    if (!usual.is(Binding::Kind::List)) given = single(given);
  }
  return match::areEqual(given, usual).isTrue();
}

Binding Site::settle(ParameterIndex parameter, Binding proposal, Binding usual,
                     Constraint operandConstraint) {
  if (usual.isUnbound()) usual = schemaDefault(parameter);
  if (generator.hasFailed() || isSettled(parameter)) return usual;
  settled_ |= uint64_t{1} << parameter;
  const Choices::Scope scope(choices, parameter);
  const Presence presence = choosePresence(parameter, usual);
  if (presence == Presence::Absent) {
    omit(parameterName(written_, parameter));
    return usual;
  }
  if (presence == Presence::Usual) proposal = usual;

  const sema::Slot* slot = slotOf(parameter);
  const AttributeSchema* attribute = asAttribute(written_, parameter);
  Binding given = proposal;
  if (!attribute || attribute->kind == AttributeKind::Tensor)
    given = makeValue(parameter, proposal, std::move(operandConstraint));
  else if (slot)
    given = generator.conform(*slot->pattern, proposal);
  if (generator.hasFailed()) return usual;

  const bool mayOmit = hasDefault(written_, parameter) && !isRequired(parameter) && means(given, usual);
  if (!mayOmit || (siteOf(parameter).kind != Where::Missing && choices.chance(0.4))) write(parameter, given);
  return given;
}

void Site::narrowTypes(const OperandSchema& operand, Constraint& operandConstraint) const {
  const auto prefer = [&](TypeSet types) {
    if (operandConstraint.types & types) operandConstraint.types &= types;
  };
  const TypeSet wanted =
      std::exchange(operandConstraint.types, operand.tensorTypes != 0 ? operand.tensorTypes : anyType);
  if (const auto known = types_.find(operand.typeVariable); known != types_.end() && operand.homogeneous)
    prefer(only(known->second));
  prefer(wanted);
  if (!actual_->outputs.empty() && actual_->outputs[0].typeVariable == operand.typeVariable)
    prefer(constraint.types);
}

void Site::acceptType(const OperandSchema& operand, Value* value) {
  const ElementType type = generator.typeOf(value);
  if (!isKnown(type) || !generator.shapes().facts(*value).isTensor()) return;
  const ElementType shared = types_.try_emplace(operand.typeVariable, type).first->second;
  if (!operand.allows(type) || (operand.homogeneous && type != shared)) generator.fail({&value, 1});
}

Binding Site::makeValue(ParameterIndex parameter, Binding proposal, Constraint operandConstraint) {
  const OperandSchema* operand = operandOf(parameter);
  if (operand) narrowTypes(*operand, operandConstraint);
  if (!proposal.isNone()) {
    const bool isList = proposal.is(Binding::Kind::List);
    operandConstraint.contents = isList ? proposal : generator.listOf(std::span(&proposal, 1));
    if (!operandConstraint.shape)
      operandConstraint.shape = isList ? Shape{std::ssize(proposal.items())} : Shape{};
    operandConstraint.indexLike = proposal.isIntegral() || (isList && !proposal[0].is(Binding::Kind::Float));
  }
  operandConstraint.constant = siteOf(parameter).kind != Where::Input;
  operandConstraint.broadcast = inputBroadcasts(op(), parameter);

  const sema::Slot* slot = slotOf(parameter);
  operandConstraint.constant =
      operandConstraint.constant || (!slot && pattern_.others == Others::MustBeDefault);
  Value* value = slot ? generator.value(*slot->pattern, std::move(operandConstraint))
                      : generator.leaf(operandConstraint, parameterName(written_, parameter));
  if (value && operand) acceptType(*operand, value);
  if (parameter < inputs_.size()) inputs_[parameter] = value;
  return value;
}

void Site::write(ParameterIndex parameter, Binding given) {
  const ParameterSite site = siteOf(parameter);
  Value* value = given.value();
  if (site.kind == Where::Missing) {
    generator.fail();
  } else if (site.kind == Where::Input) {
    if (!value) {
      Constraint constant{.shape = given.is(Binding::Kind::List) ? Shape{std::ssize(given.items())} : Shape{},
                          .constant = true};
      constant.contents = given.is(Binding::Kind::List) ? given : generator.listOf(std::span(&given, 1));
      narrowTypes(actual_->inputs[site.index], constant);
      value = generator.leaf(constant);
    }
    if (nodeInputs_.size() <= site.index) nodeInputs_.resize(site.index + 1);
    nodeInputs_[site.index] = value;
  } else if (site.kind == Where::Attribute) {
    const AttributeSchema& attribute = actual_->attributes[site.index];
    std::optional<Attribute::Payload> payload;
    if (!value)
      payload = payloadOf(attribute.kind, given);
    else if (value->constant() && attribute.kind == AttributeKind::Tensor)
      payload = *value->constant();
    else if (value->constant())
      payload = payloadOf(attribute.kind, generator.contentsOf(value));
    if (payload)
      attributes_.emplace_back(attribute.name, *std::move(payload));
    else
      generator.fail();
  }
}

Shape Site::input(ParameterIndex position, Constraint operandConstraint) {
  if (position >= inputs_.size()) return {};
  const Shape wanted = operandConstraint.shape.value_or(Shape{});
  const Value* value = settle(position, {}, {}, std::move(operandConstraint)).value();
  return value && generator.shapes().facts(*value).kind != Type::Kind::Unspecified ? generator.shapeOf(value)
                                                                                   : wanted;
}

void Site::contents(ParameterIndex position, const Shape& shape, const Ints& proposal) {
  if (position < inputs_.size()) settle(position, generator.listOf(proposal), {}, {.shape = shape});
}

Binding Site::parameter(std::string_view name, Binding proposal, Binding usual,
                        Constraint operandConstraint) {
  const auto index = findParameter(written_, name);
  if (!index) return usual;
  const Binding given = settle(*index, proposal, usual, std::move(operandConstraint));
  if (!given.value()) return given;
  const Binding elements = generator.contentsOf(given.value());
  if (elements.isUnknown()) return proposal;
  return proposal.is(Binding::Kind::List) ? elements : single(elements);
}

int64_t Site::integer(std::string_view name, int64_t proposal, Binding usual) {
  return integerOf(parameter(name, proposal, usual));
}

std::optional<Ints> Site::integers(std::string_view name, const Ints& proposal,
                                   const std::optional<Ints>& usual) {
  const Binding given =
      parameter(name, generator.listOf(proposal), usual ? generator.listOf(*usual) : Binding());
  if (!given.is(Binding::Kind::List)) return std::nullopt;
  return vectorOf<int64_t>(given, integerOf);
}

std::string_view Site::text(std::string_view name, std::initializer_list<std::string_view> options) {
  return textOf(parameter(name, choices.pick(options)));
}

const Graph* Site::subgraph(std::string_view name, const Signature& signature) {
  const ParameterIndex parameter = *findParameter(written_, name);
  settled_ |= uint64_t{1} << parameter;
  const Choices::Scope scope(choices, name);
  const sema::Slot* slot = slotOf(parameter);
  Graph* graph = generator.subgraph(slot ? slot->pattern : nullptr, name, signature);
  if (graph) attributes_.emplace_back(name, graph);
  return graph;
}

std::optional<size_t> Site::lengthIn(std::string_view graph, size_t part) const {
  const sema::Slot* slot = slotOf(*findParameter(written_, graph));
  const sema::Pattern* pattern = slot ? generator.graphPatternIn(*slot->pattern) : nullptr;
  return pattern ? generator.lengthOf(*pattern->children[part]) : std::nullopt;
}

std::vector<ParameterIndex> Site::inputOrder(size_t count) const {
  std::vector<ParameterIndex> order(count);
  std::iota(order.begin(), order.end(), 0);
  const auto freedom = [&](ParameterIndex position) {
    return slotOf(position) ? generator.freedom(*slotOf(position)->pattern) : Freedom::Free;
  };
  llvm::stable_sort(order, [&](ParameterIndex a, ParameterIndex b) { return freedom(a) < freedom(b); });
  return order;
}

bool Site::isComputed(ParameterIndex position) const {
  return slotOf(position) && generator.freedom(*slotOf(position)->pattern) == Freedom::Computed;
}

size_t Site::countOperands(size_t wanted) {
  const sema::Slot* slot = slotOf(inputs_.size() - 1);
  operandPlan_ = slot ? generator.planOperands(*slot->pattern, wanted) : std::vector{wanted};
  const size_t count = std::accumulate(operandPlan_.begin(), operandPlan_.end(), size_t{0});
  if (count == 0) generator.fail();
  return std::max<size_t>(count, 1);
}

std::vector<Value*> Site::operands(ConstraintForNext constraintFor) {
  const ParameterIndex parameter = inputs_.size() - 1;
  settled_ |= uint64_t{1} << parameter;
  const Choices::Scope scope(choices, parameter);
  const OperandSchema& operand = *operandOf(parameter);
  const auto typedConstraint = [&](std::span<Value* const> earlier) {
    if (!earlier.empty()) acceptType(operand, earlier.back());
    Constraint next = constraintFor(earlier);
    next.broadcast = inputBroadcasts(op(), parameter);
    narrowTypes(operand, next);
    return next;
  };
  std::vector<Value*> values;
  if (const sema::Slot* slot = slotOf(parameter))
    values = generator.operands(*slot->pattern, operandPlan_, typedConstraint);
  else
    while (values.size() < operandPlan_[0])
      values.push_back(generator.leaf(typedConstraint(values)));
  for (Value* value : values)
    acceptType(operand, value);
  nodeInputs_.resize(siteOf(parameter).index);
  llvm::append_range(nodeInputs_, values);
  if (!values.empty()) inputs_[parameter] = values[0];
  return values;
}

size_t Site::fittingOutputCount(size_t wanted) const {
  size_t least = 0;
  size_t named = 0;
  bool isOpen = false;
  for (const sema::Slot& slot : pattern_.outputs) {
    const bool isRun = slot.pattern->kind == sema::Pattern::Kind::Run;
    isOpen = isOpen || isRun;
    named += isRun ? 0 : 1;
    if (!isRun && !slot.optional && slot.pattern->kind != sema::Pattern::Kind::Wildcard) least = named;
  }
  return std::clamp<size_t>(std::max(wanted, isOpen ? named : least), std::max(actual_->minOutputs, 1),
                            actual_->maxOutputs);
}

std::span<Value* const> Site::build(bool keepsOrder) {
  if (generator.hasFailed()) return {};
  const Choices::Scope scope(choices, "node");
  if (hasTrait(op(), Trait::Commutative) && !keepsOrder) choices.shuffle(nodeInputs_);
  if (std::ssize(nodeInputs_) < actual_->minInputs) nodeInputs_.resize(actual_->minInputs);
  if (outputCount_ == 0) outputCount_ = fittingOutputCount(choices.between(1, std::ssize(pattern_.outputs)));
  return generator.append(OperatorName(written_.domain, written_.name), nodeInputs_, std::move(attributes_),
                          outputCount_);
}

} // namespace graft::check

// The generator's inputs, constants and nodes.
#include "compiler/check/generate/data.h"
#include "compiler/check/generate/generator.h"
#include "compiler/check/judge/numerics.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check {
namespace {

const Facts& tensorFacts(const Facts& facts) {
  if (facts.items && !facts.items->empty()) return *facts.items->front();
  return facts.contained ? *facts.contained : facts;
}

Type declaredType(ElementType type, const Shape& shape) {
  DeclaredShape dims;
  for (const int64_t size : shape)
    dims.push_back({.size = size});
  return Type::tensor(type, std::move(dims));
}

} // namespace

Shape Generator::shapeOf(const Value* value) {
  constexpr int64_t guess = 2;
  Shape shape;
  if (!value) return shape;
  for (const Dim& dim : tensorFacts(shapes_.facts(*value)).dims)
    shape.push_back(dim.asStatic().value_or(guess));
  return shape;
}

ElementType Generator::typeOf(const Value* value) {
  return value ? tensorFacts(shapes_.facts(*value)).elementType : ElementType::Undefined;
}

Binding Generator::contentsOf(const Value* value) {
  if (!value) return Binding::unknown();
  if (const Tensor* tensor = value->constant()) return match::elementsOf(attempt_, *tensor);
  const std::optional<Dims> contents = shapes_.contents(*value);
  if (!contents || !llvm::all_of(*contents, [](Dim dim) { return dim.isStatic(); }))
    return Binding::unknown();
  return attempt_.makeList(contents->size(),
                           [&](size_t index) { return Binding((*contents)[index].value()); });
}

ElementType Generator::typeFor(const Constraint& constraint) {
  const bool prefersInt64 =
      constraint.indexLike && (constraint.types & only(ElementType::Int64)) && !choices.chance(0.2);
  const ElementType type = prefersInt64 ? ElementType::Int64 : sampler.type(constraint.types);
  if (!isKnown(type)) fail();
  return type;
}

Value* Generator::constant(const Tensor& tensor, std::string_view name) {
  if (!tensor) fail();
  if (hasFailed_) return nullptr;
  Value& made = graph().constant(tensor);
  made.setName(instance_.model->uniqueName(name.empty() ? "c" : name));
  madeAt_[&made] = choices.made().size();
  return &made;
}

/// Gives up before a tensor of this shape is made, if it is too large.
void Generator::limit(const Shape& shape) {
  const auto isMisfit = [&](int64_t size) { return size < 0 || size > sampler.mostElements(); };
  if (isMisfit(shape.count()) || llvm::any_of(shape, isMisfit)) fail();
}

/// Two names may stand for one value.
Value* Generator::twin(ElementType type, const Shape& shape) {
  if (!choices.chance(0.05)) return nullptr;
  for (Value* input : graph().inputs())
    if (typeOf(input) == type && shapeOf(input) == shape) return input;
  return nullptr;
}

Value* Generator::sequence(Constraint constraint, std::string_view name) {
  constraint.sequence = false;
  constraint.types = only(typeFor(constraint));
  constraint.shape = sampler.shape(constraint);
  std::vector<Value*> items(choices.between(1, 3));
  for (Value*& item : items)
    item = leaf(constraint, name);
  const std::span<Value* const> outputs = append(Op::SequenceConstruct, items, {}, 1);
  return outputs.empty() ? nullptr : outputs[0];
}

Value* Generator::leaf(const Constraint& constraint, std::string_view name) {
  const Choices::Scope scope(choices);
  if (constraint.sequence) return sequence(constraint, name);
  const ElementType type = typeFor(constraint);
  const Shape shape = constraint.hasContents() && !constraint.shape
                          ? Shape{std::ssize(constraint.contents.items())}
                          : sampler.shape(constraint);
  limit(shape);
  if (hasFailed_) return nullptr;

  if (constraint.hasContents() || constraint.indexLike) {
    const Binding contents =
        constraint.hasContents() ? constraint.contents : listOf(sampler.integers(shape.count(), 0, 3));
    Value* made = constant(tensorOf(type, shape, contents.items()), name);
    if (made && !constraint.constant) optionalConstants_.push_back(made);
    return made;
  }
  // Dividing a float by zero is well defined, and so worth trying.
  const Domain domain =
      constraint.domain == Domain::NonZero && isFloat(type) ? Domain::Any : constraint.domain;
  if (choices.chance(0.12) || constraint.constant)
    return constant(sampler.constant(type, shape, domain), name);
  if (Value* same = domain == Domain::Any ? twin(type, shape) : nullptr) return same;

  Value& input =
      graph().addInput(instance_.model->uniqueName(name.empty() ? "x" : name), declaredType(type, shape));
  instance_.inputs.push_back(
      {.name = std::string(input.name()), .type = type, .shape = shape, .domain = domain});
  madeAt_[&input] = choices.made().size();
  return &input;
}

Value* Generator::literal(const sema::Pattern& pattern, const Constraint& constraint) {
  const Choices::Scope scope(choices);
  const Binding element = interpret::datumOf(pattern.literal);
  const Shape shape =
      constraint.broadcast && constraint.shape && choices.chance(0.6) ? *constraint.shape : Shape{};
  const ElementType type = typeFor(constraint);
  limit(shape);
  return hasFailed_ ? nullptr : constant(tensorOf(type, shape, {&element, 1}));
}

Value* Generator::list(const sema::Pattern& pattern, const Constraint& constraint) {
  const Choices::Scope scope(choices);
  const int64_t length = constraint.shape ? constraint.shape->dim(-1) : sampler.size();
  limit({length});
  if (hasFailed_) return nullptr;
  const Binding elements = conform(
      pattern, constraint.hasContents() ? constraint.contents : listOf(sampler.integers(length, 0, 3)));
  const ElementType type = typeFor(constraint);
  return hasFailed_ ? nullptr : constant(tensorOf(type, {std::ssize(elements.items())}, elements.items()));
}

std::span<Value* const> Generator::append(const OperatorName& name, std::span<Value* const> inputs,
                                          std::vector<Attribute> attributes, size_t outputCount) {
  if (llvm::any_of(inputs, [&](const Value* input) { return input && !input->graph().encloses(*scope_); }))
    fail();
  if (hasFailed_) return {};
  Node& node = scope_->createNode(name, inputs, std::move(attributes), outputCount);
  const auto isTooLarge = [&](const Value* output) {
    return shapeOf(output).count() > sampler.mostElements();
  };
  const auto isEmpty = [&](const Value* value) { return shapeOf(value).count() == 0; };
  const bool mayDie =
      diesOnEmptyTensors(node.op()) && (llvm::any_of(inputs, isEmpty) || isEmpty(node.output()));
  if (mayDie || (name.domain.empty() && !node.schema()) || shapes_.infer(node).isContradiction() ||
      llvm::any_of(node.outputs(), isTooLarge)) {
    fail(inputs);
    return {};
  }
  scope_->append(node);
  for (const Value* output : node.outputs())
    madeAt_[output] = choices.made().size();
  return node.outputs();
}

} // namespace graft::check

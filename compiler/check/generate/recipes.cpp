// Elementwise operators and reductions, and the parameters that need no recipe.
#include "compiler/check/generate/recipes.h"

#include "runtime/schema/traits.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check {
namespace {

Domain domainOf(Site& site, ParameterIndex position) {
  if (position == 1 && (site.op() == Op::Div || site.op() == Op::Mod)) return Domain::NonZero;
  if (position == 1 && site.op() == Op::BitShift) return Domain::Positive;
  const bool likesPositive = llvm::is_contained({Op::Sqrt, Op::Log, Op::Pow}, site.op());
  return likesPositive && site.choices.chance(0.3) ? Domain::Positive : site.constraint.domain;
}

void unary(Site& site) {
  Constraint operand = site.constraint;
  operand.domain = domainOf(site, 0);
  operand.types = anyType;
  site.input(0, operand);
}

void clip(Site& site) {
  unary(site);
  site.input(1, {.shape = Shape{}});
  site.input(2, {.shape = Shape{}});
}

void cast(Site& site) {
  unary(site);
  if (site.op() == Op::CastLike) site.input(1, {.types = site.constraint.types});
  const TypeSet possible =
      findSchema(site.op(), site.opset())->outputs[0].tensorTypes & ~only(ElementType::String);
  site.parameter("to", site.sampler.type(possible & site.constraint.types ? possible & site.constraint.types
                                                                          : possible));
  site.text("round_mode", {"up"});
}

void dropout(Site& site) {
  unary(site);
  site.parameter("ratio", site.choices.pick({0.0, 0.25, 0.5}), 0.5, {.types = only(ElementType::Float)});
  site.parameter("training_mode", site.choices.chance(0.3), false);
}

Shape broadcastOf(const Shape& a, const Shape& b) {
  Shape result;
  for (int64_t axis = -std::max(a.rank(), b.rank()); axis < 0; ++axis)
    result.push_back(a.dim(axis) == 1 ? b.dim(axis) : a.dim(axis));
  return result;
}

/// `soFar` is what the operands before it broadcast to.
Constraint broadcastOperand(Site& site, const std::optional<Shape>& soFar, bool isComputed) {
  const Choices::Scope scope(site.choices);
  Constraint operand = likeResult(site, site.constraint.minRank, site.constraint.maxRank);
  operand.indexLike = site.constraint.indexLike;
  if (!soFar) {
    // Now and then it is left to a later operand to widen the result.
    if (operand.shape && site.choices.chance(0.1)) operand.shape = site.sampler.narrowed(*operand.shape);
    return operand;
  }
  const Shape target = operand.shape ? broadcastOf(*soFar, *operand.shape) : *soFar;
  if (target != *soFar || site.choices.chance(isComputed ? 0.7 : 0.15))
    operand.shape = target;
  else
    operand.shape = operand.shape ? site.sampler.narrowed(target) : site.sampler.partner(target);
  return operand;
}

void broadcasting(Site& site) {
  std::optional<Shape> soFar;
  if (site.schema().inputs[0].arity == OperandSchema::Arity::Variadic) {
    site.countOperands(site.choices.pick({2, 2, 1, 3, 4}));
    site.operands([&](std::span<Value* const> earlier) {
      for (const Value* operand : earlier)
        soFar = broadcastOf(soFar.value_or(Shape{}), site.generator.shapeOf(operand));
      return broadcastOperand(site, soFar, false);
    });
    return;
  }
  for (const ParameterIndex position : site.inputOrder(site.schema().inputs.size())) {
    Constraint operand = broadcastOperand(site, soFar, site.isComputed(position));
    operand.domain = domainOf(site, position);
    if (site.op() == Op::Pow && site.inputAt(0) && !site.choices.chance(0.2))
      operand.types = only(site.generator.typeOf(site.inputAt(0)));
    soFar = broadcastOf(soFar.value_or(Shape{}), site.input(position, operand));
  }
  if (site.op() == Op::Mod) site.flag("fmod", isFloat(site.generator.typeOf(site.inputAt(0))) ? 1 : 0.5);
}

void parametricRelu(Site& site) {
  site.input(1, {.shape = site.sampler.narrowed(site.input(0, likeResult(site)))});
}

/// An operand from which reducing some axes may give the wanted shape.
Constraint beforeReduction(Site& site) {
  Constraint operand =
      likeResult(site, site.choices.chance(0.95) ? std::max<int64_t>(1, site.constraint.minRank) : 0);
  if (!operand.shape) return operand;
  const Choices::Scope scope(site.choices);
  for (int64_t& dim : *operand.shape)
    dim = dim == 1 ? site.sampler.size() : dim;
  if (site.choices.chance(0.3))
    operand.shape =
        operand.shape->inserting(site.choices.between(0, operand.shape->rank()), site.sampler.size());
  return operand;
}

void reduction(Site& site) {
  const Shape shape = site.input(0, beforeReduction(site));
  const bool isEmpty = site.choices.chance(0.06);
  site.integers("axes", isEmpty && site.opset() >= 18 ? Ints{}
                                                      : site.sampler.axes(shape.rank(), site.length("axes")));
}

void alongOneAxis(Site& site) { site.input(0, likeResult(site, 1)); }

void indexOfExtreme(Site& site) { site.input(0, beforeReduction(site)); }

void cumulative(Site& site) {
  site.integer("axis", site.sampler.axis(site.input(0, likeResult(site, 1)).rank()));
}

void topK(Site& site) {
  const Shape shape = site.input(0, {.minRank = 1});
  const int64_t axis = site.integer("axis", site.sampler.axis(shape.rank()));
  site.contents(1, {1}, {site.choices.between(1, shape.dim(axis))});
  site.integer("sorted", 1);
}

void quantization(Site& site) {
  const Shape shape = site.input(0, likeResult(site));
  const int64_t axis = site.integer("axis", site.sampler.axis(shape.rank()));
  const bool isPerAxis = site.opset() >= 13 && shape.has(axis) && site.choices.chance(0.3);
  const ElementType data = site.generator.typeOf(site.inputAt(0));
  const Shape scale = site.input(1, {.shape = isPerAxis ? Shape{shape.dim(axis)} : Shape{},
                                     .types = only(isFloat(data) ? data : ElementType::Float),
                                     .domain = Domain::Positive});
  site.input(2, {.shape = scale,
                 .types = site.constraint.types & (only(ElementType::Int8) | only(ElementType::UInt8))});
  for (const std::string_view name : {"block_size", "output_dtype", "precision"})
    site.integer(name, 0);
}

/// Inputs that are like the first suit most operators.
void guessInput(Site& site, ParameterIndex position) {
  const OperandSchema& operand = site.schema().inputs[position];
  Constraint constraint = likeResult(site);
  if (const Value* first = site.inputAt(0)) {
    const Shape shape = site.generator.shapeOf(first);
    const Shape square{shape.dim(-1), shape.dim(-1)};
    constraint = {.shape = site.choices.pick({shape, shape.slice(-1), square, Shape{}}),
                  .types = only(site.generator.typeOf(first)),
                  .indexLike = operand.fixedType() == ElementType::Int64};
  }
  if (operand.arity != OperandSchema::Arity::Variadic) {
    site.input(position, constraint);
    return;
  }
  site.countOperands(site.choices.between(1, 3));
  site.operands([&](std::span<Value* const> earlier) {
    return earlier.empty() ? constraint
                           : Constraint{.shape = site.generator.shapeOf(earlier[0]),
                                        .types = only(site.generator.typeOf(earlier[0]))};
  });
}

Binding guessText(Site& site, const AttributeSchema& attribute) {
  if (attribute.name == "approximate") return site.choices.pick({"none", "tanh"});
  if (attribute.name == "direction" && site.op() == Op::BitShift) return site.choices.pick({"LEFT", "RIGHT"});
  return attribute.hasDefault ? attribute.defaultStrings[0] : "";
}

Binding guessInteger(Site& site, const AttributeSchema& attribute) {
  const int64_t usual = attribute.hasDefault ? attribute.defaultInts[0] : 1;
  if (holdsElementType(attribute))
    return attribute.name == "stash_type" ? ElementType::Float : site.sampler.type(site.constraint.types);
  if (attribute.name == "axis") return site.sampler.axis(site.generator.shapeOf(site.inputAt(0)).rank());
  return usual == 0 || (usual == 1 && attribute.hasDefault) ? site.choices.between(0, 1)
                                                            : site.choices.between(1, 3);
}

void guessAttribute(Site& site, const AttributeSchema& attribute) {
  const auto real = [&] {
    const double number = attribute.name == "epsilon" ? site.choices.pick({0.5, 1e-2, 1e-3, 1e-6})
                                                      : site.sampler.real(Domain::Any);
    return Binding(static_cast<float>(number), ElementType::Float);
  };
  Generator& generator = site.generator;
  switch (attribute.kind) {
  case AttributeKind::Int: site.parameter(attribute.name, guessInteger(site, attribute)); break;
  case AttributeKind::Float: site.parameter(attribute.name, real()); break;
  case AttributeKind::String: site.parameter(attribute.name, guessText(site, attribute)); break;
  case AttributeKind::Ints:
    site.integers(attribute.name, site.sampler.axes(generator.shapeOf(site.inputAt(0)).rank()));
    break;
  case AttributeKind::Floats:
    site.parameter(attribute.name, generator.listOf(std::vector{real(), real()}));
    break;
  case AttributeKind::Tensor: site.parameter(attribute.name, {}, {}, {.types = site.constraint.types}); break;
  default: site.omit(attribute.name);
  }
}

} // namespace

Recipe recipeFor(Op op) {
  for (const auto family : {layoutRecipe, indexingRecipe, networkRecipe, controlFlowRecipe})
    if (const Recipe recipe = family(op)) return recipe;
  switch (op) {
  case Op::Clip: return clip;
  case Op::Cast:
  case Op::CastLike: return cast;
  case Op::Dropout: return dropout;
  case Op::PRelu: return parametricRelu;
  case Op::ArgMax:
  case Op::ArgMin: return indexOfExtreme;
  case Op::Hardmax:
  case Op::LogSoftmax:
  case Op::LpNormalization:
  case Op::Softmax: return alongOneAxis;
  case Op::CumProd:
  case Op::CumSum: return cumulative;
  case Op::TopK: return topK;
  case Op::DequantizeLinear:
  case Op::QuantizeLinear: return quantization;
  default: break;
  }
  if (hasTrait(op, Trait::Broadcasting)) return broadcasting;
  if (hasTrait(op, Trait::Reduction)) return reduction;
  return hasTrait(op, Trait::Unary) ? unary : nullptr;
}

Constraint likeResult(const Site& site, int64_t minRank, int64_t maxRank) {
  const std::optional<Shape>& shape = site.constraint.shape;
  if (shape && shape->rank() >= minRank &&
      shape->rank() <= std::max<int64_t>(maxRank, maxRank == 5 ? shape->rank() : 0))
    return {.shape = shape};
  const int64_t least = std::clamp(site.constraint.minRank, minRank, std::max(minRank, maxRank));
  return {.minRank = least, .maxRank = std::max(least, std::min(site.constraint.maxRank, maxRank))};
}

void cook(Site& site) {
  if (const Recipe recipe = recipeFor(site.op())) recipe(site);
  const OpSchema& schema = site.schema();
  for (ParameterIndex parameter = 0; parameter < parameterCount(schema); ++parameter) {
    if (site.isSettled(parameter) || site.generator.hasFailed()) continue;
    const Choices::Scope scope(site.choices, parameterName(schema, parameter));
    if (const AttributeSchema* attribute = asAttribute(schema, parameter))
      guessAttribute(site, *attribute);
    else
      guessInput(site, parameter);
  }
}

} // namespace graft::check

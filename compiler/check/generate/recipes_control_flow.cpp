// If, Loop, Scan and SequenceMap. A Loop's state keeps its shape, and an If's branches agree in theirs.
#include "compiler/check/generate/recipes.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check {
namespace {

/// Those that ONNX Runtime can compute with.
constexpr TypeSet arithmeticTypes = only(ElementType::Float) | only(ElementType::Double) |
                                    only(ElementType::Int32) | only(ElementType::Int64);

Constraint like(Generator& generator, const Value* value) {
  return {.shape = generator.shapeOf(value), .types = only(generator.typeOf(value))};
}

Constraint scalarOf(ElementType type) { return {.shape = Shape{}, .types = only(type)}; }

Constraint computable(Constraint constraint) {
  if ((constraint.types & arithmeticTypes) != 0) constraint.types &= arithmeticTypes;
  return constraint;
}

Value* apply(Generator& generator, Op op, std::initializer_list<Value*> operands,
             std::vector<Attribute> attributes = {}) {
  const std::span<Value* const> outputs = generator.append(op, operands, std::move(attributes), 1);
  return outputs.empty() ? nullptr : outputs[0];
}

/// Something of the type of `a` that tells its operands, and their order, apart.
Value* combine(Generator& generator, Value* a, Value* b) {
  if ((only(generator.typeOf(a)) & arithmeticTypes) == 0 || generator.typeOf(a) != generator.typeOf(b))
    return a;
  if (generator.choices.chance(0.5)) std::swap(a, b);
  return apply(generator, generator.choices.pick({Op::Sub, Op::Add, Op::Mul}), {a, b});
}

/// `first`, combined with one of the body's inputs or with an outer value.
Value* step(Generator& generator, Value* first, std::span<Value* const> inputs) {
  Value* other = inputs[generator.choices.below(inputs.size())];
  const Shape shape = generator.shapeOf(first);
  const Shape own = generator.shapeOf(other);
  if (other == first || generator.typeOf(other) != generator.typeOf(first) || own.rank() > shape.rank() ||
      own != shape.slice(shape.rank() - own.rank()))
    other = generator.leaf(like(generator, first));
  return combine(generator, first, other);
}

/// How many results a body has beyond the `fixed` ones, which come first.
size_t countStacked(Site& site, size_t fixed, size_t states) {
  const size_t outputs = site.fittingOutputCount(states + site.choices.between(0, 1));
  const size_t wanted = fixed + std::max(outputs, states) - states;
  return std::max(site.resultCount("body").value_or(wanted), fixed) - fixed;
}

void branches(Site& site) {
  Generator& generator = site.generator;
  site.input(0, {.shape = site.choices.chance(0.15) ? Shape{1} : Shape{}});
  const size_t count = site.resultCount("then_branch")
                           .value_or(site.resultCount("else_branch")
                                         .value_or(site.fittingOutputCount(site.choices.pick({1, 1, 1, 2}))));
  std::vector<Constraint> wanted(count, computable({}));
  if (count > 0) wanted[0] = computable(site.constraint);
  // Both branches compute a result from the same two values, so its shapes agree at any size.
  std::vector<std::array<Value*, 2>> sources(count);
  const auto freeResult = [&](size_t index, std::span<Value* const> /*inputs*/) {
    auto& [a, b] = sources[index];
    if (!a) {
      a = generator.leaf(wanted[index]);
      b = generator.leaf(like(generator, a));
    }
    return combine(generator, a, b);
  };
  std::array<std::string_view, 2> names{"then_branch", "else_branch"};
  if (!site.resultCount(names[0])) std::swap(names[0], names[1]);
  for (const std::string_view name : names)
    if (const Graph* branch = site.subgraph(name, {{}, wanted, freeResult}))
      for (const auto [constraint, result] : llvm::zip(wanted, branch->outputs()))
        constraint = like(generator, result);
  site.setOutputCount(count);
}

void loop(Site& site) {
  Generator& generator = site.generator;
  // Only a body that is made up here is sure to stop by itself.
  if (site.allows("M") && (site.resultCount("body") || !site.choices.chance(0.2))) site.require("M");
  site.contents(0, {}, {site.choices.pick<int64_t>({2, 3, 1, 0, 4})});
  site.input(1, scalarOf(ElementType::Bool));
  std::vector<Value*> states;
  if (site.allows("v_initial")) {
    const std::optional<size_t> inputs = site.inputCount("body");
    site.countOperands(inputs > 2U ? *inputs - 2 : site.choices.pick({1, 1, 2}));
    states = site.operands([&](std::span<Value* const> earlier) {
      return computable(earlier.empty() ? likeResult(site) : Constraint{});
    });
  } else {
    site.omit("v_initial");
  }
  if (generator.hasFailed()) return;

  std::vector<Constraint> inputs{scalarOf(ElementType::Int64), scalarOf(ElementType::Bool)};
  for (const Value* state : states)
    inputs.push_back(like(generator, state));
  std::vector<Constraint> results(inputs.begin() + 1, inputs.end());
  results.resize(results.size() + countStacked(site, results.size(), states.size()), computable({}));
  const auto freeResult = [&](size_t index, std::span<Value* const> given) {
    const auto counterAs = [&](ElementType type) {
      return apply(generator, Op::Cast, {given[0]}, {{"to", static_cast<int64_t>(type)}});
    };
    if (index == 0) {
      if (site.inputAt(0) && !(site.inputAt(1) && site.choices.chance(0.3))) return given[1];
      Constraint limit = scalarOf(ElementType::Float);
      limit.contents = generator.listOf(Ints{site.choices.between(0, 2)});
      limit.constant = true;
      return apply(generator, Op::Less, {counterAs(ElementType::Float), generator.leaf(limit)});
    }
    Value* first = states.empty() ? generator.leaf(results[index]) : given[2 + (index - 1) % states.size()];
    Value* next = step(generator, first, given);
    return next && site.choices.chance(0.5) ? combine(generator, next, counterAs(generator.typeOf(next)))
                                            : next;
  };
  site.subgraph("body", {inputs, results, freeResult, /*controls=*/2});
  site.setOutputCount(results.size() - 1);
}

void scan(Site& site) {
  Generator& generator = site.generator;
  // The first version had a batch axis, and lengths.
  if (site.opset() < 9 || site.schema().sinceVersion < 9) return generator.fail();
  const int64_t count = site.countOperands(site.inputCount("body").value_or(site.choices.between(1, 3)));
  const int64_t scanned =
      site.integer("num_scan_inputs", site.choices.between(1, std::max<int64_t>(count - 1, 1)));
  const std::vector<Value*> operands = site.operands([&](std::span<Value* const> earlier) {
    return earlier.empty() ? computable({.minRank = 1, .maxRank = 3}) : like(generator, earlier[0]);
  });
  if (generator.hasFailed() || scanned < 1 || scanned > count) return generator.fail();

  const size_t states = count - scanned;
  const int64_t axis = site.choices.between(0, generator.shapeOf(operands.back()).rank() - 1);
  const Ints axes = site.integers("scan_input_axes", Ints(scanned, axis)).value_or(Ints());
  site.integers("scan_input_directions", site.sampler.integers(scanned, 0, 1));
  std::vector<Constraint> inputs;
  for (const auto [index, operand] : llvm::enumerate(operands)) {
    Shape& shape = *inputs.emplace_back(like(generator, operand)).shape;
    if (index >= states) shape = shape.without(index - states < axes.size() ? axes[index - states] : 0);
  }
  std::vector<Constraint> results(inputs.begin(), inputs.begin() + states);
  const size_t stacked = countStacked(site, states, states);
  results.resize(states + stacked, inputs.back());
  const auto freeResult = [&](size_t index, std::span<Value* const> given) {
    return step(generator, given[index % given.size()], given);
  };
  site.subgraph("body", {inputs, results, freeResult});
  site.setOutputCount(results.size());
  for (const std::string_view name : {"scan_output_axes", "scan_output_directions"}) {
    if (stacked == 0) site.omit(name);
    site.integers(name, site.sampler.integers(stacked, 0, inputs.back().shape->empty() ? 0 : 1));
  }
}

void sequenceMap(Site& site) {
  Generator& generator = site.generator;
  site.input(0, computable({.sequence = true}));
  std::vector<Constraint> inputs{like(generator, site.inputAt(0))};
  if (site.demands("additional_inputs")) {
    site.countOperands(1);
    for (const Value* operand : site.operands([&](std::span<Value* const>) { return inputs[0]; }))
      inputs.push_back(like(generator, operand));
  }
  site.omit("additional_inputs");
  const std::vector<Constraint> results(site.resultCount("body").value_or(site.fittingOutputCount(1)),
                                        inputs[0]);
  const auto freeResult = [&](size_t, std::span<Value* const> given) {
    return step(generator, given[0], given);
  };
  site.subgraph("body", {inputs, results, freeResult});
  site.setOutputCount(results.size());
}

} // namespace

Recipe controlFlowRecipe(Op op) {
  switch (op) {
  case Op::If: return branches;
  case Op::Loop: return loop;
  case Op::Scan: return scan;
  case Op::SequenceMap: return sequenceMap;
  default: return nullptr;
  }
}

} // namespace graft::check

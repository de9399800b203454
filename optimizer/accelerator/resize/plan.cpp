#include "optimizer/accelerator/resize/plan.h"

#include "graft/edit.h"
#include "graft/traversal.h"
#include "runtime/fold/fold.h"
#include "runtime/schema/traits.h"

namespace graft::llm::resize {

ResizePlan::ResizePlan(Graph& graph, const Symbols& symbols)
    : graph(graph), symbols(symbols), shapes(Shapes::of(graph.model())), solver(symbols) {
  for (const Node& node : graph.nodes()) {
    Origin latest = Origin::Baked;
    forEachOperand(node, [&](const Value& operand) { latest = std::max(latest, origin(operand)); });
    if (node.is(Op::CastLike)) latest = origin(*node.input(0));
    if (hasTrait(node.op(), Trait::ShapeReader)) latest = Origin::Measured;
    for (const Value* output : node.outputs())
      if (output) origins_[output] = latest;
  }
}

Axes ResizePlan::freshAxes(const Value& value) {
  const Facts* facts = &shapes.facts(value);
  if (facts->kind == Type::Kind::Sequence && facts->contained) facts = facts->contained;
  Axes fresh;
  for (const Dim dim : facts->dims)
    fresh.push_back(solver.add(dim.asStatic().value_or(AxisSolver::dynamicSize)));
  return fresh;
}

Axes ResizePlan::axes(const Value& value) {
  const auto [entry, isNew] = axes_.try_emplace(&value);
  if (isNew) entry->second = freshAxes(value);
  return entry->second;
}

Axes ResizePlan::input(Node& node, size_t position) {
  const Value* value = node.input(position);
  if (!value) return {};
  if (!value->constant()) return axes(*value);
  const auto [entry, isNew] = constants_.try_emplace({&node, position});
  if (isNew) entry->second = freshAxes(*value);
  return entry->second;
}

Origin ResizePlan::origin(const Value& value) const {
  if (value.producer()) return origins_.lookup(&value);
  return value.isInitializer() ? Origin::Baked : Origin::Data;
}

Origin ResizePlan::origin(const Node& node, std::string_view parameter) const {
  const auto position = shape::NodeFacts(node, shapes).inputNamed(parameter);
  return position ? origin(*node.input(*position)) : Origin::Baked;
}

std::optional<Ints> ResizePlan::list(const Value& value) const {
  const std::optional<Dims> contents = shapes.contents(value);
  if (!contents) return std::nullopt;
  Ints numbers;
  for (const Dim element : *contents) {
    if (!element.isStatic()) return std::nullopt;
    numbers.push_back(element.value());
  }
  return numbers;
}

std::optional<Ints> ResizePlan::list(const Node& node, std::string_view parameter) const {
  const auto numbers = shape::NodeFacts(node, shapes).staticList(parameter);
  return numbers ? std::optional(Ints(numbers->begin(), numbers->end())) : std::nullopt;
}

Status ResizePlan::runSteps() const {
  for (const auto& step : steps_)
    GRAFT_TRY(step());
  return {};
}

void ResizePlan::setList(Operand operand, const Ints& numbers) {
  const Facts& facts = shapes.facts(*operand.first->input(operand.second));
  const Tensor tensor = Tensor::list(numbers).reshaped(*facts.staticShape());
  setInput(operand, fold::evaluate(Op::Cast, {tensor}, {{"to", static_cast<int64_t>(facts.elementType)}}));
}

void ResizePlan::setList(Node& node, std::string_view parameter, const Ints& numbers) {
  if (list(node, parameter) == numbers) return;
  if (const auto position = shape::NodeFacts(node, shapes).inputNamed(parameter))
    setList({&node, *position}, numbers);
  else
    attributes_.emplace_back(&node, Attribute(parameter, numbers));
}

size_t ResizePlan::apply() {
  for (auto& [node, attribute] : attributes_)
    node->setAttribute(std::move(attribute));
  for (const auto& [operand, tensor] : inputs_) {
    const auto [node, position] = operand;
    if (!node->isLive()) continue;
    Value& old = *node->input(position);
    Value& constant = graph.constant(tensor);
    graph.model().markDerived(constant, old);
    node->setInput(position, &constant);
    if (old.constant() && !old.isUsed() && !old.isGraphInput()) constant.takeName(old);
    eraseIfDead(old);
  }
  return attributes_.size() + inputs_.size();
}

} // namespace graft::llm::resize

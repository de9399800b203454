#include "optimizer/accelerator/emitter.h"

#include "graft/edit.h"
#include "runtime/ir/node_names.h"
#include "runtime/rewrite/node_view.h"
#include "runtime/schema/traits.h"
#include "runtime/shape/declarations.h"
#include "runtime/support/axis.h"

#include <algorithm>

namespace graft::llm {
namespace {

const OpSchema& latestSchema(Op op) { return *findSchema(op, latestOpset); }

bool hasNullOperand(const rewrite::NamedArgument& named) {
  if (Value* const* value = named.argument.get<Value*>()) return !*value;
  const auto* values = named.argument.get<Values>();
  return values && std::ranges::count(*values, nullptr) != 0;
}

} // namespace

Values Emitter::insert(Op op, std::span<const rewrite::NamedArgument> arguments, size_t outputCount) const {
  if (std::ranges::any_of(arguments, hasNullOperand)) return {};
  transaction_.begin(graph_);
  const auto outputs = transaction_.build(
      rewrite::OpCall{.written = &latestSchema(op), .arguments = arguments, .outputCount = outputCount});
  if (!outputs.empty() && outputs[0]->producer()) graph_.insertBefore(position_, *outputs[0]->producer());
  return {outputs.begin(), outputs.end()};
}

Value* Emitter::build(Op op, Parameters parameters) const {
  const Values outputs =
      insert(op, std::vector<rewrite::NamedArgument>(parameters.begin(), parameters.end()), 1);
  return outputs.empty() ? nullptr : outputs[0];
}

Value* Emitter::slice(Value* data, int64_t axis, int64_t begin, int64_t end) const {
  return build(Op::Slice,
               {{"data", data}, {"starts", Ints{begin}}, {"ends", Ints{end}}, {"axes", Ints{axis}}});
}

Value* Emitter::transpose(Value* data, const Ints& permutation) const {
  return build(Op::Transpose, {{"data", data}, {"perm", permutation}});
}

Value* Emitter::concat(const Values& parts, int64_t axis) const {
  return parts.size() == 1 ? parts[0] : build(Op::Concat, {{"inputs", parts}, {"axis", axis}});
}

Value* Emitter::sizes(Value* data, int64_t begin, int64_t end) const {
  return slice(build(Op::Shape, {{"data", data}}), 0, begin, end);
}

Value* Emitter::withEntry(Value* list, int64_t position, Value* entry) const {
  const std::optional<Ints> length =
      list ? Shapes::of(graph_.model()).facts(*list).staticShape() : std::nullopt;
  if (!length || length->size() != 1) return nullptr;
  Values entries{entry};
  if (position > 0) entries.insert(entries.begin(), slice(list, 0, 0, position));
  if (position + 1 < length->front()) entries.push_back(slice(list, 0, position + 1, length->front()));
  return concat(entries, 0);
}

Values Emitter::copy(const Node& node, const Values& inputs, std::vector<Attribute> changed) const {
  for (size_t position = 0; position < inputs.size(); ++position)
    if (node.input(position) && !inputs[position]) return {};
  for (const Attribute& attribute : node.attributes())
    if (std::ranges::count(changed, attribute.name, &Attribute::name) == 0) changed.push_back(attribute);
  Node& twin = graph_.createNode(node.operatorName(), inputs, std::move(changed), node.outputs().size());
  for (size_t position = 0; position < node.outputs().size(); ++position)
    if (!node.output(position)) twin.omitOutput(position);
  twin.notes = node.notes;
  nameAfter(twin, node);
  graph_.insertBefore(position_, twin);
  return {twin.outputs().begin(), twin.outputs().end()};
}

Values Emitter::vary(const Node& node, Parameters changed) const {
  const OpSchema& schema = latestSchema(node.op());
  const rewrite::NodeView view(node, schema);
  rewrite::ParameterSet mentioned = 0;
  for (const Parameter& parameter : changed)
    mentioned |= rewrite::ParameterSet{1} << *findParameter(schema, parameter.name);
  std::optional<std::vector<rewrite::NamedArgument>> arguments = view.rest(mentioned);
  if (!arguments || !view.foreignParameter().empty()) return {};
  arguments->insert(arguments->end(), changed.begin(), changed.end());
  return insert(node.op(), *arguments, node.outputs().size());
}

void changeOutput(Graph& graph, size_t position, Value& result) {
  Value& old = *graph.outputs()[position];
  const std::optional<Type> declared =
      old.type() ? std::optional(Type::tensor(old.type()->elementType)) : std::nullopt;
  result.setType(shape::declare(Shapes::of(graph.model()).facts(result), declared ? &*declared : nullptr,
                                [](Dim, const DeclaredDim&) { return DeclaredDim(); }));
  if (graph.parent()) return graph.setOutput(position, result);
  result.takeName(old);
  result.notes = old.notes;
  for (Use& use : old.uses())
    if (use.isGraphOutput() && &use.graph() == &graph) use.set(&result);
}

void eraseUnusedSince(Graph& graph, size_t firstNodeId) {
  for (Node& node : graph.reversedNodes())
    if (node.id() >= firstNodeId) eraseIfDead(node);
}

bool changesLayout(const Node& node) {
  return hasTrait(node.op(), Trait::Permutation) || hasTrait(node.op(), Trait::Reshaping);
}

std::optional<Ints> intsOf(const Node& node, std::string_view parameter) {
  const OpSchema& schema = latestSchema(node.op());
  const rewrite::Argument argument = rewrite::NodeView(node, schema).read(*findParameter(schema, parameter));
  if (const auto* list = argument.get<Ints>()) return *list;
  Value* const* value = argument.get<Value*>();
  return value && (*value)->constant() ? (*value)->constant()->toInts() : std::nullopt;
}

std::optional<Ints> axesOf(const Node& node, std::string_view parameter, size_t rank) {
  std::optional<Ints> axes = intsOf(node, parameter);
  return axes && allFromFront(*axes, rank) ? axes : std::nullopt;
}

std::optional<int64_t> axisOf(const Node& node, size_t rank) {
  const std::optional<int64_t> axis = node.intAttribute("axis");
  return axis ? fromFront(*axis, static_cast<int64_t>(rank)) : std::nullopt;
}

} // namespace graft::llm

#include "runtime/ir/flags.h"
#include "runtime/ops/axis_mapper.h"
#include "runtime/ops/record.h"
#include "runtime/support/axis.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::ops {
namespace {

const Facts& tensorIn(const Facts& facts) {
  return facts.kind == Type::Kind::Sequence && facts.contained ? *facts.contained : facts;
}

} // namespace

std::optional<size_t> AxisMap::Tensor::axisOf(Label label) const {
  const Label* found = llvm::find(labels, label);
  return found == labels.end() ? std::nullopt : std::optional<size_t>(found - labels.begin());
}

std::vector<int64_t> AxisMap::permutation() const {
  std::vector<int64_t> axes;
  for (const Label label : result())
    axes.push_back(static_cast<int64_t>(*inputs[0]->axisOf(label)));
  return axes;
}

std::optional<size_t> AxisMap::sourceOf(size_t axis, Dims from, Dims to, size_t output) const {
  const Label label = result(output)[axis];
  const auto isTakenWhole = [&](Label operand) {
    return llvm::any_of(windows, [&](const Window& window) {
      return window.result == label && window.operand == operand && window.first == 0 && window.offset == 0 &&
             window.stride == 1 && window.extent == 1;
    });
  };
  for (size_t source = 0; inputs[0] && source < from.size(); ++source) {
    const Label own = inputs[0]->labels[source];
    if (from[source] != to[axis]) continue;
    if (own != label                      ? isTakenWhole(own)
        : roles[label] == Role::Regrouped ? productOf(from.subspan(source)) == productOf(to.subspan(axis))
                                          : roles[label] == Role::Shared)
      return source;
  }
  return std::nullopt;
}

std::optional<AxisMap> axisMapOf(const Node& node, shape::FactsOfInput factsOf) {
  const auto mapAxes = recordOf(node).mapAxes;
  if (!mapAxes || node.hasReferenceAttribute() || hasDisputedFlag(node)) return std::nullopt;
  AxisMapper mapper(node, factsOf);
  for (size_t position = 0; position < mapper.inputCount(); ++position)
    if (mapper.has(position) && !tensorIn(mapper.input(position)).hasRank) return std::nullopt;
  mapper.map.inputs.resize(node.inputs().size());
  mapper.map.outputs.resize(node.outputs().size());
  mapAxes(mapper);
  return std::move(mapper).finish();
}

std::optional<AxisMap> axisMapOf(const Node& node, Shapes& shapes) {
  std::optional<AxisMap> map =
      axisMapOf(node, [&](size_t position) -> const Facts& { return shapes.facts(*node.input(position)); });
  for (size_t position = 0; map && position < node.outputs().size(); ++position)
    if (const Value* output = node.output(position);
        output && tensorIn(shapes.facts(*output)).rank() != map->result(position).size())
      return std::nullopt;
  return map;
}

Dims AxisMapper::shape(size_t position) const { return tensorIn(input(position)).dims; }

Label AxisMapper::newLabel(Role role) {
  map.roles.push_back(role);
  return static_cast<Label>(map.roles.size() - 1);
}

Labels AxisMapper::newLabels(size_t count, Role role) {
  Labels labels;
  while (labels.size() < count)
    labels.push_back(newLabel(role));
  return labels;
}

void AxisMapper::setRole(LabelSpan labels, Role role) {
  for (const Label label : labels)
    map.roles[label] = role;
}

Labels AxisMapper::label(size_t position) {
  Labels labels = newLabels(rank(position));
  label(position, labels);
  return labels;
}

void AxisMapper::label(size_t position, LabelSpan labels, size_t broadcastRank) {
  if (!has(position)) return;
  fits_ &= labels.size() == rank(position);
  map.inputs[position] = {Labels(labels), broadcastRank};
}

void AxisMapper::broadcast(size_t position, LabelSpan labels) {
  label(position, labels.take_back(rank(position)), rank(position));
}

void AxisMapper::setResult(size_t position, LabelSpan labels) {
  if (node_.output(position)) map.outputs[position] = {Labels(labels)};
}

void AxisMapper::setResults(LabelSpan labels) {
  for (size_t position = 0; position < map.outputs.size(); ++position)
    setResult(position, labels);
}

std::optional<shape::Ints> AxisMapper::axes(std::optional<shape::Ints> given, size_t rank) const {
  return given && allFromFront(*given, rank) ? given : std::nullopt;
}

std::optional<int64_t> AxisMapper::axis(size_t rank) const {
  return fromFront(integer("axis"), static_cast<int64_t>(rank));
}

void AxisMapper::worksAlong(std::string_view parameter, shape::Ints axes) {
  map.axesParameter = parameter;
  map.namedAxes = std::move(axes);
  map.takesAnyLayout = !map.namedAxes.empty();
}

std::optional<int64_t> AxisMapper::worksAlongAxis() {
  const std::optional<int64_t> found = axis(rank());
  if (found) worksAlong("axis", {*found});
  return found;
}

void AxisMapper::addWindow(const AxisMap::Window& window) {
  for (const Label label : {window.result, window.operand})
    if (map.roles[label] != Role::Joined) map.roles[label] = Role::Windowed;
  map.windows.push_back(window);
}

void AxisMapper::setGroups(llvm::ArrayRef<size_t> inputs, llvm::ArrayRef<size_t> outputs, int64_t groups,
                           std::string_view attribute) {
  const auto set = [&](std::span<std::optional<AxisMap::Tensor>> tensors, llvm::ArrayRef<size_t> positions) {
    for (const size_t position : positions) {
      if (position >= tensors.size() || !tensors[position]) continue;
      tensors[position]->groups = groups;
      tensors[position]->groupsAttribute = attribute;
    }
  };
  set(map.inputs, inputs);
  set(map.outputs, outputs);
}

std::optional<AxisMap> AxisMapper::finish() && {
  // For each label, how many results have it.
  llvm::SmallVector<size_t, 12> counts(map.roles.size());
  size_t resultCount = 0;
  for (const auto [value, result] : llvm::zip(node_.outputs(), map.outputs)) {
    if (!value) continue;
    if (!result) return std::nullopt;
    ++resultCount;
    for (const Label label : result->labels)
      ++counts[label];
  }
  for (const auto [role, count] : llvm::zip(map.roles, counts))
    if (role == Role::Shared && count < resultCount) role = count == 0 ? Role::Reduced : Role::Mixed;
  return fits_ && resultCount != 0 ? std::optional(std::move(map)) : std::nullopt;
}

Labels joined(std::initializer_list<LabelSpan> parts) {
  Labels labels;
  for (const LabelSpan part : parts)
    llvm::append_range(labels, part);
  return labels;
}

void mapUnary(AxisMapper& mapper) {
  mapper.setResults(mapper.label(0));
  mapper.map.takesAnyLayout = true;
}

void mapMixed(AxisMapper& mapper) {
  const Labels labels = mapper.label(0);
  mapper.setRole(labels, Role::Mixed);
  mapper.setResults(labels);
}

void mapBatch(AxisMapper& mapper) {
  if (mapper.rank() == 0) return;
  const Label batch = mapper.newLabel();
  mapper.label(0, joined({batch, mapper.newLabels(mapper.rank() - 1, Role::Fixed)}));
  mapper.setResults(joined({batch, mapper.newLabels(mapper.rank() - 1, Role::Fixed)}));
}

void mapReducing(AxisMapper& mapper, llvm::ArrayRef<int64_t> axes, bool keepsRank) {
  Labels result;
  for (const auto [axis, label] : llvm::enumerate(mapper.label(0))) {
    if (!llvm::is_contained(axes, static_cast<int64_t>(axis)))
      result.push_back(label);
    else if (keepsRank)
      result.push_back(mapper.newLabel(Role::Added));
  }
  mapper.setResults(result);
}

} // namespace graft::ops

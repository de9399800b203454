#include "runtime/ops/derivation.h"

#include "runtime/ops/axis_map.h"
#include "runtime/schema/traits.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::ops {
namespace {

bool castsToOwnType(const Node& node) {
  const ElementType type = node.input(0)->constant()->elementType();
  if (node.is(Op::CastLike)) return node.input(1)->constant()->elementType() == type;
  return node.is(Op::Cast) && node.intAttribute("to") == static_cast<int64_t>(type);
}

} // namespace

std::optional<Derivation> derivationOf(const Node& node, size_t position) {
  const auto isConstant = [](const Value* input) { return !input || input->constant(); };
  if (!node.input(0) || !node.output(position) || !llvm::all_of(node.inputs(), isConstant))
    return std::nullopt;
  if (hasTrait(node.op(), Trait::Reshaping) || castsToOwnType(node)) return Derivation();
  if (!hasTrait(node.op(), Trait::Movement)) return std::nullopt;

  shape::FactStore store;
  const auto factsOf = [&](size_t input) -> const Facts& {
    return store.constant(*node.input(input)->constant());
  };
  const std::optional<AxisMap> map = axisMapOf(node, factsOf);
  if (!map || llvm::count_if(map->inputs, std::identity()) != 1 || !map->inputs[0] ||
      !map->sizesParameter.empty())
    return std::nullopt;
  if (hasTrait(node.op(), Trait::Permutation)) return permutedBy(map->permutation());

  Derivation how;
  for (const auto [axis, label] : llvm::enumerate(map->result(position))) {
    if (map->roles[label] == Role::Shared) continue;
    const auto* window = std::ranges::find(map->windows, label, &AxisMap::Window::result);
    if (window == map->windows.end() || (window->stride != 1 && window->count != 1) ||
        !window->offset.isStatic() || !window->count.isStatic())
      return std::nullopt;
    if (window->count == factsOf(0).dims[axis]) continue;
    if (how.kind == Derivation::Kind::Slice) return std::nullopt;
    const int64_t begin = window->offset.value();
    how = {Derivation::Kind::Slice, static_cast<int64_t>(axis), begin, begin + window->count.value()};
  }
  return how;
}

} // namespace graft::ops

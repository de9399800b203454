#include "runtime/ir/repeats.h"

#include "runtime/schema/traits.h"
#include "runtime/support/hash.h"

#include <algorithm>

namespace graft {
namespace {

bool isCandidate(const Node& node) {
  using enum Op;
  const bool isBookkeeping = node.is(Constant) || node.is(Gather) || node.is(Concat) ||
                             hasTrait(node.op(), Trait::Reshaping) || hasTrait(node.op(), Trait::ShapeReader);
  return isBookkeeping && node.output();
}

const Node* firstUserOf(const Value* value) {
  return value && value->isUsed() ? (*value->uses().begin()).user() : nullptr;
}

uint64_t hashOf(const Node& like, std::span<Value* const> inputs) {
  uint64_t hash = mix(mix(0, like.schema()), like.attributes().data());
  for (const Value* input : inputs)
    hash = mix(hash, input);
  // DenseMap keeps the highest keys for itself.
  return hash >> 1;
}

} // namespace

void Repeats::add(const Node& node) {
  const auto isFoundThrough = [&](const Value* input) { return firstUserOf(input) == &node; };
  if (isCandidate(node) && std::ranges::none_of(node.inputs(), isFoundThrough))
    others_.try_emplace(hashOf(node, node.inputs()), &node);
}

Value* Repeats::find(const Node& like, std::span<Value* const> inputs, const Node* position) const {
  const size_t ownUses = position ? 1 : 0;
  const auto hasNoOtherUser = [&](const Value* input) { return input && input->useCount() == ownUses; };
  // The search is quadratic in the operands.
  if (!isCandidate(like) || inputs.size() > 8 || std::ranges::any_of(inputs, hasNoOtherUser)) return nullptr;
  const auto isRepeated = [&](const Node* node) {
    return node && node->schema() == like.schema() && node->attributes().data() == like.attributes().data() &&
           std::ranges::equal(node->inputs(), inputs) && &node->graph() == &graph_ &&
           (!position || node->isBefore(*position));
  };
  if (const Node* other = others_.lookup(hashOf(like, inputs)); isRepeated(other)) return other->output();
  for (const Value* input : inputs)
    if (const Node* user = firstUserOf(input); isRepeated(user)) return user->output();
  return nullptr;
}

} // namespace graft

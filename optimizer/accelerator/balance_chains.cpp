#include "graft/builder.h"
#include "graft/edit.h"
#include "graft/pipeline.h"
#include "optimizer/passes.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>

namespace graft::llm {
namespace {

PassInfo balanceChainsInfo() {
  return {.name = "balance-chains",
          .summary = "Turns a serial chain of one associative operator into a balanced tree.",
          .idempotent = true};
}

bool isLink(const Node& node, Op op) { return node.is(op) && node.inputs().size() == 2; }

/// Whether `value` is only a step on the way to the next link of its chain.
bool isInner(const Value& value) {
  const Node* producer = value.producer();
  if (!producer || value.useCount() != 1 || !isLink(*producer, producer->op())) return false;
  const Node* user = (*value.uses().begin()).user();
  return user && isLink(*user, producer->op()) && &user->graph() == &value.graph() &&
         value.graph().model().allowsAbsorbing(value);
}

struct Chain {
  /// From left to right.
  std::vector<Value*> operands;
  /// The most links between an operand and the result.
  int depth = 0;
};

Chain chainEndingAt(const Node& last) {
  Chain chain;
  std::vector<std::pair<Value*, int>> pending{{last.input(1), 1}, {last.input(0), 1}};
  while (!pending.empty()) {
    const auto [value, depth] = pending.back();
    pending.pop_back();
    if (isInner(*value)) {
      for (Value* operand : llvm::reverse(value->producer()->inputs()))
        pending.emplace_back(operand, depth + 1);
    } else {
      chain.operands.push_back(value);
      chain.depth = std::max(chain.depth, depth);
    }
  }
  return chain;
}

Value* buildTree(const Node& last, const Builder& builder, std::span<Value* const> operands) {
  if (operands.size() == 1) return operands[0];
  const size_t half = (operands.size() + 1) / 2;
  Value* left = buildTree(last, builder, operands.first(half));
  Node& node = builder.node(last.op(), {left, buildTree(last, builder, operands.subspan(half))});
  node.notes = last.notes;
  return node.output();
}

bool balance(Node& last, size_t leastLength) {
  const Chain chain = chainEndingAt(last);
  const size_t length = chain.operands.size() - 1;
  if (length < leastLength || std::cmp_less_equal(chain.depth, std::bit_width(length))) return false;
  Value& result = *last.output();
  Value& tree = *buildTree(last, Builder::before(last), chain.operands);
  if (!result.isGraphOutput()) tree.takeName(result);
  replaceAllUses(result, tree);
  eraseIfDead(last);
  return true;
}

size_t balanceAll(Model& model, std::span<const Op> operators, size_t leastLength) {
  size_t balanced = 0;
  for (Graph* graph : graphsIn(model, {})) {
    // Before opset 8, not all of these operators broadcast freely.
    if (graph->opset() < 8) continue;
    for (Node& node : graph->nodes())
      if (llvm::is_contained(operators, node.op()) && isLink(node, node.op()) && !isInner(*node.output()))
        balanced += balance(node, leastLength) ? 1 : 0;
  }
  return balanced;
}

Result<PassPtr> create(const PassOptions& options) {
  std::vector<Op> operators;
  for (const std::string& name : options.list("ops"))
    if (!hasTrait(operators.emplace_back(opNamed(name)), Trait::Associative))
      return failure("", concat(quote(name), " is not an associative operator"));
  return makePass(balanceChainsInfo(),
                  [operators, leastLength = options.integer("min-length")](Model& model, PassContext&) {
                    return Result<size_t>(balanceAll(model, operators, leastLength));
                  });
}

} // namespace

PassRegistration balanceChainsRegistration() {
  return {
      .info = balanceChainsInfo(),
      .options = {{"ops", OptionInfo::Kind::List, "Add,Mul", "The operators whose chains are balanced."},
                  {"min-length", OptionInfo::Kind::Count, "3", "The fewest nodes that count as a chain."}},
      .create = create};
}

} // namespace graft::llm

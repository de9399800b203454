// A pattern of any operator: one is chosen, and the pattern is written anew in its signature.
#include "compiler/check/generate/recipes.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::check {
namespace {

using sema::isRepeated;
using sema::Pattern;
using Kind = Pattern::Kind;

bool isVariadic(const OpSchema& schema) {
  return schema.inputs.back().arity == OperandSchema::Arity::Variadic;
}

} // namespace

const OpSchema* Generator::chooseOperator(const sema::NodePattern& node) {
  const int64_t opset = graph().opset();
  if (const Binding bound = bindings_.variables[*node.op.any]; bound.is(Binding::Kind::Operator))
    return bound.op().node->schema();
  if (const std::optional<Binding> name = suggestion(*node.op.any, Hint::Aspect::Itself))
    return findSchema(opNamed(name->text()), opset);

  const std::vector<const Pattern*>& operands = node.parameters.front().pattern->children;
  const int64_t singles = llvm::count_if(operands, std::not_fn(isRepeated));
  std::vector<const OpSchema*> candidates;
  for (size_t index = 0; index < opCount; ++index) {
    const OpSchema* schema =
        recipeFor(static_cast<Op>(index)) ? findSchema(static_cast<Op>(index), opset) : nullptr;
    if (schema && schema->maxInputs >= singles &&
        (singles < std::ssize(operands) || schema->minInputs <= singles))
      candidates.push_back(schema);
  }
  return choices.pickFrom<const OpSchema*>(candidates, nullptr);
}

/// One pattern for each operand. Those of `*[p]`, and of a run that is bound, are made here.
std::vector<const Pattern*> Generator::spellOut(const Pattern& list, std::span<const size_t> counts,
                                                const Constraint& constraint) {
  std::vector<const Pattern*> operands;
  const auto addWildcard = [&](Value* made) {
    operands.push_back(&madeUpPatterns_.emplace_back(Pattern{Kind::Wildcard, sema::Type::Kind::Value}));
    if (made) madeOperands_[operands.back()] = made;
  };
  Constraint alike = constraint;
  for (const auto [child, count] : llvm::zip_equal(list.children, counts)) {
    if (child->kind == Kind::Each) {
      repeat(*child->children[0], child->captures, count, [&](size_t) {
        Value* made = value(*child->children[0], alike);
        alike = {.shape = shapeOf(made), .types = only(typeOf(made))};
        addWildcard(made);
      });
    } else if (child->kind == Kind::Run) {
      const Pattern& name = *child->children[0];
      const Binding bound = name.kind == Kind::Bind ? bindings_.variables[name.variable] : Binding();
      for (size_t index = 0; index < count; ++index)
        addWildcard(bound[static_cast<int>(index)].value());
    } else {
      operands.push_back(child);
    }
  }
  return operands;
}

std::span<Value* const> Generator::anyNode(const sema::NodePattern& node, const Constraint& constraint) {
  const OpSchema* schema = chooseOperator(node);
  if (!schema || schema->inputs.empty()) fail();
  if (hasFailed_) return {};
  const Pattern& list = *node.parameters.front().pattern;
  const size_t most = isVariadic(*schema) ? schema->inputs.size() + 2 : schema->inputs.size();
  const std::vector<size_t> counts = planOperands(list, choices.between(schema->minInputs, most));
  const std::vector<const Pattern*> operands = spellOut(list, counts, constraint);
  if (std::ssize(operands) < schema->minInputs || std::ssize(operands) > schema->maxInputs) fail();
  if (hasFailed_) return {};

  sema::NodePattern concrete{{schema}, {}, node.others, node.rest, node.outputs};
  const size_t given = std::min(operands.size(), schema->inputs.size());
  for (ParameterIndex position = 0; position < given; ++position) {
    const Pattern* operand = operands[position];
    if (position + 1 == schema->inputs.size() && isVariadic(*schema))
      operand = &madeUpPatterns_.emplace_back(
          Pattern{Kind::List, list.type, list.span, {operands.begin() + position, operands.end()}});
    concrete.parameters.push_back({{operand}, position});
  }
  Site site(*this, concrete, constraint);
  for (const OperandSchema& input : schema->inputs.subspan(given))
    site.omit(input.name);
  if (!hasFailed_) cook(site);
  const std::span<Value* const> outputs = site.build(/*keepsOrder=*/true);
  if (!outputs.empty() && outputs[0]->producer()->inputs().size() != operands.size()) fail();
  if (hasFailed_) return {};

  const match::MatchedOperator matched{outputs[0]->producer(), nullptr};
  bind(*node.op.any, Binding(attempt_.copy<match::MatchedOperator>({&matched, 1}).data(), false));
  std::span<Value* const> inputs = matched.node->inputs();
  for (const auto [child, count] : llvm::zip_equal(list.children, counts)) {
    if (child->kind == Kind::Run) observe(*child->children[0], listOf(inputs.first(count)));
    inputs = inputs.subspan(count);
  }
  return outputs;
}

} // namespace graft::check

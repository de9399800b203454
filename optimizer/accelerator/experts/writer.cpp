#include "optimizer/accelerator/experts/writer.h"

#include "graft/edit.h"
#include "runtime/fold/fold.h"
#include "runtime/quant/encodings.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace graft::llm::experts {

Writer::Writer(const Router& router, PassContext& context)
    : router_(router), graph_(router.topK().graph()), transaction_(graph_.model(), context) {
  if (const auto* encodings = graph_.model().extension<quant::Encodings>())
    for (const quant::BoundEntry& entry : encodings->entries())
      if (isFloat(router.shapes.elementType(*entry.value)) && !router.followsFromChoices(*entry.value))
        encoded_.push_back(entry.value);
}

Value* Writer::reshape(Value* value, const Ints& sizes) {
  if (value && router_.shapes.facts(*value).staticShape() == sizes) return value;
  return emitter().build(Op::Reshape, {{"data", value}, {"shape", sizes}});
}

Value* Writer::zeros(ElementType type, const Ints& sizes) {
  const auto clear = [](std::span<std::byte> bytes) { std::ranges::fill(bytes, std::byte{0}); };
  return &graph_.constant({type, sizes, Bytes::make(*Tensor::byteSizeOf(type, sizes), clear)});
}

Value* Writer::operate(const Step& step, const Values& operands) {
  const Emitter emit = emitter();
  if (step.op == Op::Slice)
    return emit.build(Op::Slice, {{"data", operands[0]},
                                  {"starts", Ints{step.numbers[0]}},
                                  {"ends", Ints{step.numbers[1]}},
                                  {"axes", Ints{-1}},
                                  {"steps", Ints{step.numbers[2]}}});
  if (hasTrait(step.op, Trait::Reduction))
    return emit.build(step.op, {{"data", operands[0]}, {"axes", Ints{-1}}, {"keepdims", int64_t{1}}});
  if (step.node) {
    std::vector<Attribute> changed;
    if (step.node->schema()->attribute("axis")) changed.emplace_back("axis", int64_t{-1});
    const Values outputs = emit.copy(*step.node, operands, std::move(changed));
    return outputs.empty() ? nullptr : outputs[0];
  }
  Node& node = graph_.createNode(step.op, operands);
  graph_.insertBefore(position_, node);
  return node.output();
}

Value* Writer::run(std::span<const std::shared_ptr<const Program>> twins, FunctionRef<Value*(size_t)> leaf) {
  Values values;
  for (const auto [index, step] : llvm::enumerate(*twins[0])) {
    Values operands;
    for (const int operand : step.operands)
      operands.push_back(operand == Step::omitted ? nullptr : values[operand]);
    Value* value = step.kind == Step::Kind::Operation ? operate(step, operands) : leaf(index);
    if (!value || (value->producer() && router_.shapes.infer(*value->producer()).isContradiction()))
      return nullptr;
    values.push_back(value);
    for (const auto& twin : twins)
      if (Value* source = (*twin)[index].source) {
        if (step.kind == Step::Kind::Operation) graph_.model().markDerived(*value, *source);
        markInherited(*source);
      }
  }
  return values.back();
}

Value* Writer::shapeParameter(Value* source, const Step& parameter, Ints leading) {
  llvm::append_range(leading, parameter.numbers);
  Value* shaped = reshape(source, leading);
  if (!parameter.isTransposed) return shaped;
  Ints permutation(leading.size());
  std::iota(permutation.begin(), permutation.end(), 0);
  std::swap(permutation.end()[-1], permutation.end()[-2]);
  return emitter().transpose(shaped, permutation);
}

Value* Writer::gatesByExpert(const Step& gate) {
  const Emitter emit = emitter();
  const int64_t tokens = router_.tokenCount(), experts = router_.expertCount();
  // The number of slots is left open, so that it can still be changed.
  Value* gates = gate.layout == GateLayout::ByExpertThenToken
                     ? emit.transpose(reshape(gate.source, {experts, tokens}), {1, 0})
                     : reshape(gate.source, {tokens, -1});
  if (gate.isMasked) return gates;
  Value* indices = choices({tokens, -1});
  if (gate.layout != GateLayout::BySlot)
    gates = emit.build(Op::GatherElements, {{"data", gates}, {"indices", indices}, {"axis", int64_t{1}}});
  return emit.build(Op::ScatterElements,
                    {{"data", zeros(router_.shapes.elementType(*gate.source), {tokens, experts})},
                     {"indices", indices},
                     {"updates", gates},
                     {"axis", int64_t{1}}});
}

Value* Writer::gateColumn(const Step& gate, int64_t expert) {
  if (gate.layout == GateLayout::OneExpert) return reshape(gate.source, {router_.tokenCount(), 1});
  Value*& gates = gates_[{gate.source, static_cast<int>(gate.layout) * 2 + (gate.isMasked ? 1 : 0)}];
  if (!gates) gates = gatesByExpert(gate);
  return emitter().slice(gates, 1, expert, expert + 1);
}

Status Writer::replace(const Summand& term, Value* sum) {
  Value& old = *term.result;
  if (sum) sum = reshape(sum, *router_.shapes.facts(old).staticShape());
  // An earlier replacement may have changed the base.
  if (term.base) sum = emitter().build(Op::Add, {{"A", old.producer()->input(0)}, {"B", sum}});
  if (!sum)
    return failure(old.producer()->place(),
                   "its experts cannot be written anew at this opset and element type");
  if (term.isProduct && !old.isGraphOutput()) {
    // The encoding of the product has gone to the last step, and is not that of a sum.
    for (Use& use : old.uses())
      use.set(sum);
  } else {
    replaceAllUses(old, *sum);
    markInherited(old);
  }
  return {};
}

Status Writer::finish(const Mixture& mixture) {
  for (const Summand& term : mixture.terms)
    if (term.result->isLive()) eraseIfDead(*term.result);
  for (const Value* value : encoded_)
    if (!value->isLive() && !inherited_.contains(value))
      return failure(concat("tensor ", quote(value->name())),
                     "it is encoded, but has no counterpart once the experts are converted");
  return {};
}

} // namespace graft::llm::experts

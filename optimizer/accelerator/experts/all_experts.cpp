// The form for many tokens.
#include "optimizer/accelerator/experts/writer.h"

#include <numeric>

namespace graft::llm::experts {
namespace {

/// For each expert, whether some token chose it.
Value* chosenExperts(Writer& writer, const Router& router) {
  const Emitter emit = writer.emitter();
  Ints numbers(router.expertCount());
  std::iota(numbers.begin(), numbers.end(), 0);
  Value* hits = emit.build(Op::Equal, {{"A", writer.choices({-1, 1})}, {"B", numbers}});
  hits = emit.build(Op::Cast, {{"input", hits}, {"to", ElementType::Float}});
  hits = emit.build(Op::ReduceMax, {{"data", hits}, {"axes", Ints{0}}, {"keepdims", int64_t{0}}});
  return emit.build(Op::Cast, {{"input", hits}, {"to", ElementType::Bool}});
}

Value* runExpert(Writer& writer, const Router& router, const Mixture& mixture, int64_t expert) {
  const std::shared_ptr<const Program>& program = mixture.programs[expert];
  return writer.run({&program, 1}, [&](size_t index) -> Value* {
    const Step& step = (*program)[index];
    if (step.kind == Step::Kind::Gate) return writer.gateColumn(step, expert);
    if (step.kind == Step::Kind::Input)
      return writer.reshape(step.source, {router.tokenCount(), step.numbers.empty() ? 1 : step.numbers[0]});
    if (!step.isStacked) return writer.shapeParameter(step.source, step, {});
    Ints sizes = step.numbers;
    sizes.insert(sizes.begin(), router.expertCount());
    return writer.shapeParameter(
        writer.emitter().slice(writer.reshape(step.source, sizes), 0, expert, expert + 1), step, {});
  });
}

} // namespace

Status writeAllExperts(const Router& router, const Mixture& mixture, bool predicates, PassContext& context) {
  Writer writer(router, context);
  Value* chosen = nullptr;
  for (const Summand& term : mixture.terms) {
    writer.moveAfter(*term.result);
    const Emitter emit = writer.emitter();
    if (predicates && !chosen) chosen = chosenExperts(writer, router);
    Value* sum = nullptr;
    for (const int64_t expert : term.experts) {
      Value* result = runExpert(writer, router, mixture, expert);
      if (predicates)
        result = emit.build(Op::Where,
                            {{"condition", emit.build(Op::Gather, {{"data", chosen}, {"indices", expert}})},
                             {"X", result},
                             {"Y", 0.0}});
      sum = expert == term.experts.front() ? result : emit.build(Op::Add, {{"A", sum}, {"B", result}});
    }
    GRAFT_TRY(writer.replace(term, sum));
  }
  return writer.finish(mixture);
}

} // namespace graft::llm::experts

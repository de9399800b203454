// The form for one token.
#include "graft/encodings.h"
#include "optimizer/accelerator/experts/weighting.h"
#include "optimizer/accelerator/experts/writer.h"
#include "runtime/fold/fold.h"
#include "runtime/quant/encodings.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

namespace graft::llm::experts {
namespace {

Values sourcesOf(const Mixture& mixture, size_t index) {
  Values sources;
  for (const auto& program : mixture.programs)
    sources.push_back((*program)[index].source);
  return sources;
}

bool haveSameAttributes(const Node& a, const Node& b) {
  return a.attributes().size() == b.attributes().size() &&
         llvm::all_of(a.attributes(), [&](const Attribute& one) {
           return b.attribute(one.name) && b.attribute(one.name)->hasSamePayload(one);
         });
}

bool areAlike(const Step& a, const Step& b) {
  const auto form = [](const Step& step) {
    return std::tuple(step.kind, step.op, step.operands, step.numbers, step.isStacked, step.isTransposed,
                      !step.node, !step.source);
  };
  const bool mustShareSource = a.kind == Step::Kind::Input || a.isStacked;
  return form(a) == form(b) && (!a.node || haveSameAttributes(*a.node, *b.node)) &&
         (!mustShareSource || a.source == b.source);
}

/// Whether one value can stand for all experts' parameters. Matrices are stacked even if they are equal.
bool isShared(const Values& sources) {
  return llvm::all_of(sources, [&](const Value* source) {
    const Tensor *own = source->constant(), *first = sources[0]->constant();
    return source == sources[0] || (own && first && own->rank() < 2 && *own == *first &&
                                    quant::haveSameEncoding(*source, *sources[0]));
  });
}

std::string obstacleIn(const Mixture& mixture, size_t index) {
  const Program& program = *mixture.programs[0];
  const Step& step = program[index];
  const Values sources = sourcesOf(mixture, index);
  if (step.kind == Step::Kind::Operation) {
    for (const auto [position, operand] : llvm::enumerate(step.operands)) {
      const bool mayDiffer = position == 0 || step.op == Op::MatMul || hasTrait(step.op, Trait::Broadcasting);
      if (!mayDiffer && operand != Step::omitted && program[operand].kind == Step::Kind::Parameter &&
          (program[operand].isStacked || !isShared(sourcesOf(mixture, operand))))
        return concat("each has its own operand for a ", nameOf(step.op));
    }
    for (const Value* source : sources)
      if (source && !quant::haveSameEncoding(*source, *sources[0]))
        return concat(quote(sources[0]->name()), " and ", quote(source->name()), " are encoded differently");
  }
  if (step.kind != Step::Kind::Parameter || isShared(sources)) return "";
  const auto* encodings = sources[0]->graph().model().extension<quant::Encodings>();
  for (const Value* source : sources) {
    if (!source->constant()) return concat(quote(source->name()), " is computed");
    if (source->constant()->elementType() != sources[0]->constant()->elementType() ||
        !std::ranges::equal(source->constant()->dims(), sources[0]->constant()->dims()) ||
        isEncoded(*source) != isEncoded(*sources[0]) ||
        (isEncoded(*source) && encodings->find(*source)->format != encodings->find(*sources[0])->format))
      return concat(quote(sources[0]->name()), " and ", quote(source->name()),
                    " differ in type, shape or encoding");
  }
  return "";
}

/// The value that `addend` goes into with a factor of 1, if nothing else reads it.
const Value* enclosingSum(Shapes& shapes, const Value& addend,
                          const llvm::DenseMap<const Value*, const Value*>& results) {
  if (const Value* result = results.lookup(&addend)) {
    // A scatter that overwrites reads the rows that it adds to, too.
    const bool overwrites = result->producer()->stringAttribute("reduction") != "add";
    return addend.useCount() <= (overwrites ? 2 : 1) && !addend.isGraphOutput() ? result : nullptr;
  }
  const Node* node = onlyReader(addend);
  if (node && node->is(Op::Concat)) {
    const size_t rank = *shapes.rank(addend);
    const Node* sum = onlyReader(*node->output());
    const bool addsParts =
        sum && sum->is(Op::ReduceSum) && axesOf(*sum, "axes", rank) == Ints{*axisOf(*node, rank)};
    node = addsParts && !isEncoded(*node->output()) ? sum : nullptr;
  } else if (node && !node->is(Op::Add) && !node->is(Op::Sum) && !hasTrait(node->op(), Trait::Reshaping)) {
    node = nullptr;
  }
  return node && shapes.facts(*node->output()).elementCount() == shapes.facts(addend).elementCount()
             ? node->output()
             : nullptr;
}

/// One term will take the place of all, so they must be added up, and not be rounded on the way.
std::string obstacleInSum(Shapes& shapes, const Mixture& mixture) {
  llvm::DenseMap<const Value*, const Value*> results;
  for (const Summand& term : mixture.terms)
    if (term.base) results[term.base] = term.result;
  llvm::MapVector<const Value*, size_t> termsWithin;
  for (const Summand& term : mixture.terms)
    for (const Value* sum = term.result; sum; sum = enclosingSum(shapes, *sum, results))
      ++termsWithin[sum];
  if (!llvm::is_contained(llvm::make_second_range(termsWithin), mixture.terms.size()))
    return "their results are not simply added up";
  for (const auto& [sum, count] : termsWithin) {
    const bool isProduct = llvm::any_of(
        mixture.terms, [&](const Summand& term) { return term.isProduct && term.result == sum; });
    if (count < mixture.terms.size() && isEncoded(*sum) && !isProduct)
      return concat(quote(sum->name()), ", the sum of only some of them, is encoded");
  }
  return "";
}

/// Activations have the shape [slots, 1, features], or [1, 1, features] where all experts see the same.
class StackWriter {
public:
  StackWriter(const Router& router, const Mixture& mixture, PassContext& context)
      : router_(router), mixture_(mixture), writer_(router, context) {}

  Status write() {
    const Summand& last = mixture_.terms.back();
    writer_.moveAfter(*last.result);
    chosen_ = writer_.choices({-1});
    Value* results = writer_.run(mixture_.programs, [&](size_t index) { return leaf(index); });
    GRAFT_TRY(status_);
    Value* sum = writer_.emitter().build(Op::ReduceSum,
                                         {{"data", results}, {"axes", Ints{0}}, {"keepdims", int64_t{0}}});
    GRAFT_TRY(writer_.replace(last, sum));
    for (const Summand& term : llvm::drop_end(mixture_.terms)) {
      const Facts& facts = router_.shapes.facts(*term.result);
      Value* rest = term.base ? term.result->producer()->input(0)
                              : writer_.zeros(facts.elementType, *facts.staticShape());
      for (Use& use : term.result->uses())
        use.set(rest);
    }
    return writer_.finish(mixture_);
  }

private:
  Value* pickChosen(Value* stack) {
    return writer_.emitter().build(Op::Gather, {{"data", stack}, {"indices", chosen_}});
  }

  Value* leaf(size_t index) {
    const Step& step = (*mixture_.programs[0])[index];
    if (step.kind == Step::Kind::Input)
      return writer_.reshape(step.source, {1, 1, step.numbers.empty() ? 1 : step.numbers[0]});
    if (step.kind == Step::Kind::Gate) return gates(index);
    const Values sources = sourcesOf(mixture_, index);
    if (!step.isStacked && isShared(sources)) return writer_.shapeParameter(step.source, step, {});
    Ints leading(3 - step.numbers.size(), 1);
    leading[0] = router_.expertCount();
    return pickChosen(writer_.shapeParameter(step.isStacked ? step.source : stack(sources), step, leading));
  }

  Value* gates(size_t index) {
    const Step& first = (*mixture_.programs[0])[index];
    const bool isOneTensor = llvm::all_of(mixture_.programs, [&](const auto& program) {
      return (*program)[index].source == first.source && (*program)[index].layout == first.layout;
    });
    if (isOneTensor && first.layout == GateLayout::BySlot) return writer_.reshape(first.source, {-1, 1, 1});
    if (isOneTensor && first.layout != GateLayout::OneExpert)
      return pickChosen(writer_.reshape(first.source, {-1, 1, 1}));
    Values columns;
    for (const auto [expert, program] : llvm::enumerate(mixture_.programs))
      columns.push_back(writer_.gateColumn((*program)[index], static_cast<int64_t>(expert)));
    return pickChosen(writer_.reshape(writer_.emitter().concat(columns, 0), {-1, 1, 1}));
  }

  Value* stack(const Values& parts) {
    Ints sizes{1};
    llvm::append_range(sizes, parts[0]->constant()->dims());
    std::vector<Tensor> layers;
    for (const Value* part : parts)
      layers.push_back(part->constant()->reshaped(sizes));
    const Tensor tensor = fold::concatenate(layers, 0);
    if (!tensor) return nullptr;
    Value& stacked = router_.topK().graph().constant(tensor);
    if (status_) status_ = quant::markStacked(stacked, parts);
    return &stacked;
  }

  const Router& router_;
  const Mixture& mixture_;
  Writer writer_;
  Value* chosen_ = nullptr;
  Status status_;
};

} // namespace

std::string obstacleToStacking(const Router& router, const Mixture& mixture) {
  const Program& first = *mixture.programs[0];
  for (const auto [expert, program] : llvm::enumerate(mixture.programs))
    if (!std::ranges::equal(*program, first, areAlike))
      return concat("experts 0 and ", expert,
                    " differ in their operators, their sizes, or which of their tensors are encoded");
  for (size_t index = 0; index < first.size(); ++index)
    if (std::string obstacle = obstacleIn(mixture, index); !obstacle.empty()) return obstacle;
  return obstacleInSum(router.shapes, mixture);
}

Status writeChosenExperts(const Router& router, const Mixture& mixture, PassContext& context) {
  return StackWriter(router, mixture, context).write();
}

} // namespace graft::llm::experts

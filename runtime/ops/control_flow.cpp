// Operators with subgraphs.
#include "runtime/ops/family.h"
#include "runtime/shape/solver.h"

namespace graft::ops {
namespace {

using FactsVector = std::vector<const Facts*>;

const Graph* subgraph(const Inference& call, std::string_view name) {
  const Attribute* attribute = call.node().attribute(name);
  return attribute && attribute->get<Graph*>() ? *attribute->get<Graph*>() : nullptr;
}

void inferIf(Inference& call) {
  const Graph* thenBranch = subgraph(call, "then_branch");
  const Graph* elseBranch = subgraph(call, "else_branch");
  if (!thenBranch || !elseBranch) return;
  const Dim condition = call.scalar(0);
  for (size_t i = 0; i < std::min(thenBranch->outputs().size(), elseBranch->outputs().size()); ++i) {
    const Facts& ifTrue = call.solver().require(*thenBranch->outputs()[i]);
    const Facts& ifFalse = call.solver().require(*elseBranch->outputs()[i]);
    call.setFacts(i, !condition.isStatic() ? call.store().either(ifTrue, ifFalse)
                     : condition != 0      ? ifTrue
                                           : ifFalse);
  }
}

/// A body that runs any number of times. It takes `leading`, the state and `trailing`, and gives the next
/// state from output `firstResult` on.
struct Iteration {
  const Graph& body;
  FactsVector leading, state, trailing;
  size_t firstResult;

  /// Weakens `state` until it holds before every iteration, and gives the body's outputs under it.
  FactsVector settle(Inference& call) {
    constexpr int maxRounds = 4;
    FactStore& store = call.store();
    for (int round = 0;; ++round) {
      const bool isLast = round == maxRounds || call.solver().isOverBudget();
      for (const Facts*& facts : state)
        facts = isLast ? &store.typeOf(*facts) : &store.either(*facts, *facts);
      FactsVector inputs = leading;
      llvm::append_range(inputs, state);
      llvm::append_range(inputs, trailing);
      FactsVector outputs = call.solver().inferBody(body, inputs);
      if (!weaken(store, outputs) || isLast) return outputs;
    }
  }

  bool weaken(FactStore& store, const FactsVector& outputs) {
    bool hasChanged = false;
    for (size_t i = 0; i < state.size(); ++i) {
      const Facts& next = *outputs[firstResult + i];
      // Of a result that nothing is known of, the type still cannot change.
      const Facts* common =
          &next == &FactStore::nothing ? &store.typeOf(*state[i]) : &store.either(*state[i], next);
      hasChanged |= std::exchange(state[i], common) != common;
    }
    return hasChanged;
  }
};

FactsVector inputsOf(const Inference& call, size_t begin, size_t end) {
  FactsVector inputs;
  for (size_t i = begin; i < end; ++i)
    inputs.push_back(&call.input(i));
  return inputs;
}

/// Sets an output that stacks the result of each of `count` iterations.
void setStacked(Inference& call, size_t position, const Facts& each, Dim count, int64_t givenAxis) {
  call.setType(position, each.elementType);
  const auto axis = each.hasRank ? call.axis(givenAxis, each.dims.size() + 1) : std::nullopt;
  if (!axis) return;
  DimVector shape = copyOf(each.dims);
  // Without an iteration, a runtime cannot know what the body would have given.
  if (!call.isPositive(count))
    for (Dim& dim : shape)
      if (!dim.isStatic()) dim = Dim::unknown();
  shape.insert(shape.begin() + *axis, count);
  call.set(position, shape);
}

bool handsOn(const Graph& body, size_t input, size_t output) {
  const Value* value = body.outputs()[output];
  if (value->producer() && value->producer()->is(Op::Identity)) value = value->producer()->input(0);
  return value == body.inputs()[input];
}

void inferLoop(Inference& call) {
  const Graph* body = subgraph(call, "body");
  const size_t inputCount = std::max<size_t>(call.inputCount(), 2), stateCount = inputCount - 2;
  if (!body || body->inputs().size() != inputCount || body->outputs().size() <= stateCount) return;
  // ONNX Runtime gives the counter and the condition the rank that the body declares.
  const auto control = [&](size_t position, ElementType type) {
    const Type* declared = body->inputs()[position]->type();
    if (!declared || !declared->shape) return &call.store().tensor(type);
    return &call.store().tensor(type, DimVector(std::min<size_t>(declared->shape->size(), 1), 1));
  };
  Iteration loop{*body,
                 {control(0, ElementType::Int64), &call.store().tensor(ElementType::Bool)},
                 inputsOf(call, 2, inputCount),
                 {},
                 1};
  const FactsVector outputs = loop.settle(call);
  for (size_t i = 0; i < stateCount; ++i)
    call.setFacts(i, *loop.state[i]);
  if (call.outputCount() <= stateCount) return;

  const bool goesOn =
      handsOn(*body, 1, 0) || (outputs[0]->elements.size() == 1 && outputs[0]->elements[0] == 1);
  const Dim limit = maxOf(call.scalar(0), 0);
  const bool runsToLimit = goesOn && (!call.has(1) || call.scalar(1) == 1) && !limit.isUnknown();
  const Dim count = runsToLimit ? limit : call.atMost(limit);
  for (size_t i = stateCount; i + 1 < outputs.size(); ++i)
    setStacked(call, i, *outputs[i + 1], count, 0);
}

void inferScan(Inference& call) {
  // The first version had a batch axis, and lengths.
  if (call.version() < 9) return inferWithLibonnx(call);
  const Graph* body = subgraph(call, "body");
  const auto scannedCount = static_cast<size_t>(call.integer("num_scan_inputs"));
  if (!body || body->inputs().size() != call.inputCount() || scannedCount > call.inputCount()) return;
  const size_t stateCount = call.inputCount() - scannedCount;
  if (body->outputs().size() < stateCount) return;
  const auto axisAt = [&](std::string_view name, size_t i) {
    const std::span<const int64_t> axes = call.integers(name);
    return i < axes.size() ? axes[i] : 0;
  };

  // What is read from an unknown attribute must not reach the body.
  if (call.node().hasReferenceAttribute()) return;
  Iteration scan{*body, {}, inputsOf(call, 0, stateCount), {}, 0};
  Dim count = Dim::unknown();
  for (size_t i = 0; i < scannedCount; ++i) {
    const Facts& whole = call.input(stateCount + i);
    const auto axis =
        whole.hasRank ? call.axis(axisAt("scan_input_axes", i), whole.dims.size()) : std::nullopt;
    if (axis) count = call.requireEqual(count, whole.dims[*axis]);
    scan.trailing.push_back(
        axis ? &call.store().tensor(whole.elementType,
                                    concatenated({whole.dims.first(*axis), whole.dims.subspan(*axis + 1)}))
             : &call.store().typeOf(whole));
  }
  const FactsVector outputs = scan.settle(call);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (i < stateCount)
      call.setFacts(i, *scan.state[i]);
    else
      setStacked(call, i, *outputs[i], count, axisAt("scan_output_axes", i - stateCount));
  }
}

void inferSequenceMap(Inference& call) {
  const Graph* body = subgraph(call, "body");
  if (!body || body->inputs().size() != call.inputCount()) return;
  FactStore& store = call.store();
  FactsVector inputs = inputsOf(call, 0, call.inputCount());
  for (const Facts*& input : inputs)
    if (input->kind == Type::Kind::Sequence)
      input = input->contained ? input->contained : &FactStore::nothing;
  const FactsVector outputs = call.solver().inferBody(*body, inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    // A symbol of the body's stands for another size in each item.
    DimVector shape = copyOf(outputs[i]->dims);
    for (Dim& dim : shape)
      if (!dim.isResolved()) dim = Dim::unknown();
    call.setFacts(
        i, store.sequence(store.tensor(outputs[i]->elementType,
                                       outputs[i]->hasRank ? std::optional<Dims>(shape) : std::nullopt)));
  }
}

} // namespace

Records controlFlowRecords() {
  static constexpr Record records[] = {
      {Op::If, {}, inferIf},
      {Op::Loop, {}, inferLoop},
      {Op::Scan, {}, inferScan},
      {Op::SequenceMap, {}, inferSequenceMap},
  };
  return records;
}

} // namespace graft::ops

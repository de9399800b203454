// Reductions, and the normalizations that are made of them.
#include "runtime/ops/meanings/family.h"

namespace graft::ops::meanings {
namespace {

using Mapping = const std::function<Term(Term)>&;

Term same(Term x) { return x; }
Term square(Term x) { return x * x; }
Term negated(Term x) { return -x; }

/// The elements that agree with one index on all but some axes.
struct Lane {
  Array& x;
  const std::vector<bool>& isAlong;
  Terms index;

  Terms counts() const {
    Terms sizes;
    for (const auto& [axis, size] : llvm::enumerate(x.dims()))
      if (isAlong[axis]) sizes.push_back(size);
    return sizes;
  }

  Term reduce(Reduction reduction, Mapping mapping = same) const {
    return fold(reduction, counts(), [&](const Terms& counters) {
      Terms source = index;
      for (size_t axis = 0, next = 0; axis < source.size(); ++axis)
        if (isAlong[axis]) source[axis] = counters[next++];
      return mapping(x.at(source));
    });
  }

  Term sum(Mapping mapping = same) const { return reduce(Reduction::Sum, mapping); }
  Term mean(Mapping mapping = same) const { return sum(mapping) * inverse(productOf(counts())); }
  Term own() const { return x.at(index); }

  Term standardized(Term epsilon) const {
    const Term center = mean();
    return (own() - center) * inverse(sqrt(mean([&](Term each) { return square(each - center); }) + epsilon));
  }
};

using Statistic = Term (*)(const Lane&);

std::vector<bool> axesFrom(size_t first, size_t end, size_t rank) {
  std::vector<bool> isAlong(rank);
  std::fill(isAlong.begin() + first, isAlong.begin() + end, true);
  return isAlong;
}

void giveReduced(Call& call, const std::vector<bool>& isAlong,
                 const std::function<Term(const Lane&)>& statistic) {
  Array& x = call.input();
  const bool keeps = call.flag("keepdims");
  Terms dims;
  for (const auto& [axis, size] : llvm::enumerate(x.dims()))
    if (keeps || !isAlong[axis]) dims.push_back(isAlong[axis] ? 1 : size);
  call.give(dims, [=, &x](const Terms& index) {
    Lane lane{x, isAlong, {}};
    for (size_t next = 0; const bool along : isAlong)
      lane.index.push_back(keeps || !along ? index[next++] : 0);
    return statistic(lane);
  });
}

std::vector<bool> reducedAxes(Call& call) {
  const size_t rank = call.input().rank();
  const Terms axes = call.find("axes") ? call.list("axes") : Terms{};
  if (!axes.empty()) return call.axisSet(axes, rank, /*mayRepeat=*/true);
  return axesFrom(0, call.flag("noop_with_empty_axes") ? 0 : rank, rank);
}

template <Statistic statistic>
void reduce(Call& call) {
  const Arithmetic fit(call.world, call.input().type);
  giveReduced(call, reducedAxes(call), [=](const Lane& lane) { return fit(statistic(lane)); });
}

/// It picks an element, so it does not matter what kind of number that is.
template <Statistic statistic>
void pick(Call& call) {
  giveReduced(call, reducedAxes(call), statistic);
}

Term sum(const Lane& lane) { return lane.sum(); }
Term mean(const Lane& lane) { return lane.mean(); }
Term product(const Lane& lane) { return lane.reduce(Reduction::Product); }
Term greatest(const Lane& lane) { return lane.reduce(Reduction::Max); }
Term least(const Lane& lane) { return -lane.reduce(Reduction::Max, negated); }
Term sumOfMagnitudes(const Lane& lane) {
  return lane.sum([](Term x) { return abs(x); });
}
Term sumOfSquares(const Lane& lane) { return lane.sum(square); }
Term norm(const Lane& lane) { return sqrt(lane.sum(square)); }
Term logSum(const Lane& lane) { return log(lane.sum()); }
Term logSumExp(const Lane& lane) {
  return log(lane.sum([](Term x) { return exp(x); }));
}

void argExtreme(Call& call) {
  const Terms dims = call.input().dims();
  const size_t axis = call.axis(dims.size());
  call.require(dims[axis] > 0);
  const Reduction reduction = call.flag("select_last_index") ? Reduction::LastMax : Reduction::FirstMax;
  const auto mapping = call.schema.op == Op::ArgMax ? same : negated;
  giveReduced(call, axesFrom(axis, axis + 1, dims.size()),
              [=](const Lane& lane) { return lane.reduce(reduction, mapping); });
}

void giveByLane(Call& call, size_t first, size_t end, const std::function<Term(const Lane&)>& formula) {
  Array& x = call.input();
  const std::vector<bool> isAlong = axesFrom(first, end, x.rank());
  call.give(x.type, x.dims(), [=, &x](const Terms& index) { return formula({x, isAlong, index}); });
}

template <Statistic statistic>
void globalPool(Call& call) {
  Array& x = call.input();
  const Terms dims = x.dims();
  call.require(dims.size() >= 3);
  call.requireInRuntime(equal(dims[0], 0) || !isEmpty(dims));
  const std::vector<bool> isAlong = axesFrom(2, dims.size(), dims.size());
  call.give(joined(slice(dims, 0, 2), Terms(dims.size() - 2, 1)),
            [=, &x](const Terms& index) { return statistic({x, isAlong, index}); });
}

void softmax(Call& call) {
  const size_t axis = call.axis(call.input().rank());
  giveByLane(call, axis, axis + 1, [isLog = call.schema.op == Op::LogSoftmax](const Lane& lane) {
    const Term top = greatest(lane), total = lane.sum([&](Term each) { return exp(each - top); });
    return isLog ? lane.own() - top - log(total) : exp(lane.own() - top) * inverse(total);
  });
}

void cumSum(Call& call) {
  Array& x = call.input();
  const Arithmetic fit(call.world, x.type);
  const size_t axis = call.axis(x.rank());
  const Term gap = call.flag("exclusive") ? 1 : 0;
  const bool isReversed = call.flag("reverse");
  call.give(x.dims(), [=, &x](const Terms& index) {
    return fit(sumOver({x.dims()[axis]}, [&](const Terms& k) {
      return choice((isReversed ? k[0] - index[axis] : index[axis] - k[0]) >= gap,
                    x.at(with(index, axis, k[0])), 0);
    }));
  });
}

/// The inputs from the second on, each with a number for each channel.
std::vector<Array*> channelOperands(Call& call, Term channels) {
  std::vector<Array*> operands;
  for (size_t position = 1; position < call.schema.inputs.size(); ++position)
    call.require(equal(call.dims(*operands.emplace_back(&call.input(position)), 1)[0], channels));
  return operands;
}

void batchNormalization(Call& call) {
  if (call.flag("training_mode")) throw Unsupported{"BatchNormalization in training has no stated meaning"};
  const Terms dims = call.input().dims();
  call.require(!dims.empty());
  const std::vector<Array*> operands = channelOperands(call, dims.size() > 1 ? dims[1] : 1);
  giveByLane(call, 0, 0, [=, epsilon = call.scalar("epsilon")](const Lane& lane) {
    const auto at = [&](size_t operand) {
      return operands[operand]->at({dims.size() > 1 ? lane.index[1] : 0});
    };
    return (lane.own() - at(2)) * inverse(sqrt(at(3) + epsilon)) * at(0) + at(1);
  });
}

void instanceNormalization(Call& call) {
  const Terms dims = call.input().dims();
  call.require(dims.size() >= 3);
  const std::vector<Array*> operands = channelOperands(call, dims[1]);
  giveByLane(call, 2, dims.size(), [=, epsilon = call.scalar("epsilon")](const Lane& lane) {
    return lane.standardized(epsilon) * operands[0]->at({lane.index[1]}) + operands[1]->at({lane.index[1]});
  });
}

void groupNormalization(Call& call) {
  const Terms dims = call.input().dims();
  call.require(dims.size() >= 2);
  const Term groups = call.scalar("num_groups"), each = quotient(dims[1], groups);
  call.require(groups > 0 && equal(groups * each, dims[1]));
  const std::vector<Array*> operands = channelOperands(call, dims[1]);
  Array& grouped = call.world.reshaped(call.input(), {dims[0], groups, each * productOf(slice(dims, 2))});
  giveByLane(call, 0, 0, [=, &grouped, epsilon = call.scalar("epsilon")](const Lane& lane) {
    const std::vector<bool> isAlong{false, false, true};
    const Lane group{grouped, isAlong, unflatten(flatten(lane.index, dims), grouped.dims())};
    return group.standardized(epsilon) * operands[0]->at({lane.index[1]}) + operands[1]->at({lane.index[1]});
  });
}

void layerNormalization(Call& call) {
  const Terms dims = call.input().dims();
  const size_t axis = call.axis(dims.size());
  Array *gain = &call.input(1), *bias = call.findInput(2);
  for (Array* operand : {gain, bias})
    if (operand) call.require(broadcastsInto(operand->dims(), dims));
  const Term epsilon = call.scalar("epsilon");
  giveByLane(call, axis, dims.size(),
             [=, isCentered = call.schema.op == Op::LayerNormalization](const Lane& lane) {
               const Term normal = isCentered ? lane.standardized(epsilon)
                                              : lane.own() * inverse(sqrt(lane.mean(square) + epsilon));
               return normal * gain->broadcastAt(lane.index) + (bias ? bias->broadcastAt(lane.index) : 0);
             });
  // RMSNormalization's result has the type of its gain.
  call.results[0]->type = gain->type;
}

} // namespace

Rows reductionRows() {
  static constexpr Row rows[] = {
      {Op::ArgMax, argExtreme},
      {Op::ArgMin, argExtreme},
      {Op::BatchNormalization, batchNormalization},
      {Op::CumSum, cumSum},
      {Op::GlobalAveragePool, globalPool<mean>},
      {Op::GlobalMaxPool, globalPool<greatest>},
      {Op::GroupNormalization, groupNormalization},
      {Op::InstanceNormalization, instanceNormalization},
      {Op::LayerNormalization, layerNormalization},
      {Op::LogSoftmax, softmax},
      {Op::ReduceL1, reduce<sumOfMagnitudes>},
      {Op::ReduceL2, reduce<norm>},
      {Op::ReduceLogSum, reduce<logSum>},
      {Op::ReduceLogSumExp, reduce<logSumExp>},
      {Op::ReduceMax, pick<greatest>},
      {Op::ReduceMean, reduce<mean>},
      {Op::ReduceMin, pick<least>},
      {Op::ReduceProd, reduce<product>},
      {Op::ReduceSum, reduce<sum>},
      {Op::ReduceSumSquare, reduce<sumOfSquares>},
      {Op::RMSNormalization, layerNormalization},
      {Op::Softmax, softmax},
  };
  return rows;
}

} // namespace graft::ops::meanings

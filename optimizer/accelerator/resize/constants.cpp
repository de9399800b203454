// Baked tables, and the positions that index them.
#include "graft/pass_context.h"
#include "optimizer/accelerator/resize/plan.h"
#include "optimizer/accelerator/resize/seeds.h"
#include "optimizer/accelerator/resize/tables.h"
#include "runtime/schema/traits.h"
#include "runtime/support/text.h"

namespace graft::llm::resize {
namespace {

/// Numbers that count tokens.
struct Positions {
  /// One more than the largest, or unknown.
  Dim limit;
  /// They were made from numbers that the exporter wrote down, so others that they meet may be lengths too.
  bool isBaked = false;
};

class ConstantPlanner {
public:
  ConstantPlanner(ResizePlan& plan, const PassContext& context)
      : plan_(plan), solver_(plan.solver), symbols_(plan.symbols), context_(context) {}

  Status run() {
    for (const auto& [operand, axes] : plan_.constants())
      GRAFT_TRY(planTable(operand, axes));
    for (const Value* input : plan_.graph.inputs())
      if (holdsPositions(*input) && isInteger(plan_.shapes.elementType(*input)))
        computed_[input] = {symbols_.context()};
    for (Node& node : plan_.graph.nodes()) {
      if (!node.schema() || !node.output()) continue;
      GRAFT_TRY(checkIndices(node));
      GRAFT_TRY(follow(node));
    }
    return {};
  }

private:
  bool anyVaries(AxisSpan axes) const {
    return llvm::any_of(axes, [&](Axis axis) { return solver_.varies(axis); });
  }

  Status planTable(Operand operand, AxisSpan axes) {
    if (!anyVaries(axes)) return {};
    const auto [node, position] = operand;
    const Value& constant = *node->input(position);
    shape::DimVector sizes;
    for (const Axis axis : axes)
      sizes.push_back(solver_.meaning(axis));
    std::optional<Table> table = resizeTable(*constant.constant(), sizes, symbols_);
    if (!table) {
      // Along the sequence, even a table that keeps its size may hold other positions now.
      const auto stays = [&](Dim size) {
        return !symbols_.varies(size) || (size == symbols_.context() && !symbols_.changes(size));
      };
      if (llvm::all_of(sizes, stays)) return {};
      return failure(node->place(), concat("the table ", quote(constant.name()), " is ", toString(sizes),
                                           ", but was baked for [", join(constant.constant()->dims(), ","),
                                           "]; its other entries cannot be known"));
    }
    if (table->counts) {
      GRAFT_TRY(checkNotFromOne(*node));
      baked_[operand] = {table->counts->second, true};
    }
    if (table->isCausalMask && grows(symbols_.context()) && !std::exchange(hasWarned_, true))
      context_.warn(node->place(),
                    "a baked causal mask is extended; if the model has a sliding window that is "
                    "longer than its old context, that window is lost");
    if (table->tensor != *constant.constant()) plan_.setInput(operand, std::move(table->tensor));
    return {};
  }

  bool grows(Dim size) const { return symbols_.after(size) > symbols_.before(size); }

  Status checkNotFromOne(const Node& node) const {
    if (symbols_.before(symbols_.seq()) != 1) return {};
    return failure(node.place(), "it works with baked positions, and that of a single token cannot be told "
                                 "from any other number; resize an export with more tokens");
  }

  std::optional<Positions> positionsAt(Node& node, size_t position) const {
    if (const auto found = baked_.find({&node, position}); found != baked_.end()) return found->second;
    const auto found = computed_.find(node.input(position));
    return found == computed_.end() ? std::nullopt : std::optional(found->second);
  }

  Status follow(Node& node) {
    if (node.is(Op::Range)) return followRange(node);
    if (node.is(Op::CumSum) && !isFloat(plan_.shapes.elementType(*node.output())) &&
        anyVaries(plan_.output(node))) {
      computed_[node.output()] = {symbols_.context() + 1};
      return {};
    }
    const Op op = node.op();
    const bool joins = hasTrait(op, Trait::Broadcasting) || op == Op::Concat;
    if (!joins && !changesLayout(node) &&
        !llvm::is_contained({Op::Abs, Op::Cast, Op::CastLike, Op::Clip, Op::Expand, Op::Identity, Op::Neg,
                             Op::Slice, Op::Tile},
                            op))
      return {};
    for (size_t position = 0; position < (joins ? node.inputs().size() : 1); ++position) {
      std::optional<Positions> positions = positionsAt(node, position);
      if (!positions) continue;
      if (node.inputs().size() == 2 && hasTrait(op, Trait::Broadcasting))
        GRAFT_TRY(combine(node, 1 - position, *positions));
      if (plan_.shapes.elementType(*node.output()) != ElementType::Bool)
        computed_[node.output()] = *positions;
    }
    return {};
  }

  Status followRange(Node& node) {
    if (!anyVaries(plan_.output(node))) return {};
    const bool isBaked = plan_.origin(*node.output()) == Origin::Baked;
    const bool startsAtZero = plan_.list(node, "start") == Ints{0};
    computed_[node.output()] = {startsAtZero ? solver_.meaning(plan_.output(node)[0]) : symbols_.context(),
                                isBaked};
    return isBaked ? checkNotFromOne(node) : Status();
  }

  /// The numbers of an operand that the exporter wrote down, if they are few.
  std::vector<double> bakedNumbers(const Value& value) const {
    if (plan_.origin(value) != Origin::Baked) return {};
    if (const Tensor* tensor = value.constant(); tensor && tensor->elementCount() == 1)
      return tensor->toDoubles().value_or(std::vector<double>());
    const Ints numbers = plan_.list(value).value_or(Ints());
    return {numbers.begin(), numbers.end()};
  }

  /// `positions` meet the operand at `other`. The one baked length that is understood is the past, added to
  /// the numbers of the tokens; any other number that could be a length stops the resize.
  Status combine(Node& node, size_t other, Positions& positions) {
    const Dim past = symbols_.past();
    const bool isShift = node.is(Op::Add) || (node.is(Op::Sub) && other == 1);
    const bool numbersTokens = symbols_.unbatched(positions.limit) == symbols_.seq();
    const std::vector<double> numbers =
        positionsAt(node, other) ? std::vector<double>() : bakedNumbers(*node.input(other));
    if (numbers.empty()) {
      if (node.is(Op::Add) && numbersTokens && plan_.origin(*node.input(other)) != Origin::Baked)
        positions.limit = symbols_.context();
      else if (!node.is(Op::Mul))
        positions.limit = Dim::unknown();
      return {};
    }
    if (node.is(Op::Add) && numbersTokens && numbers.size() == 1 && numbers[0] == symbols_.before(past)) {
      plan_.setList({&node, other}, {symbols_.after(past)});
      positions.limit = symbols_.context();
      return {};
    }
    for (const double number : numbers)
      if (positions.isBaked && mayBeLength(number, isShift && numbersTokens))
        return failure(node.place(), concat("there is no telling whether the ", number,
                                            " that it applies to positions depends on a length"));
    const bool isSmall = numbers.size() == 1 && std::abs(numbers[0]) < INT32_MAX;
    positions.limit =
        isShift && isSmall
            ? positions.limit + static_cast<int64_t>(node.is(Op::Add) ? numbers[0] : -numbers[0])
            : Dim::unknown();
    return {};
  }

  bool mayBeLength(double number, bool shiftsTokens) const {
    if (std::abs(number) <= 1) return false;
    if (shiftsTokens && symbols_.changes(symbols_.past())) return true;
    return llvm::any_of(std::array{symbols_.past(), symbols_.context()}, [&](Dim length) {
      return symbols_.changes(length) &&
             std::abs(std::abs(number) - static_cast<double>(symbols_.before(length))) <= 1;
    });
  }

  Status checkIndices(Node& node) {
    const std::optional<AxisMap> map = ops::axisMapOf(node, plan_.shapes);
    if (!map || !llvm::is_contained(map->roles, ops::Role::Indexed)) return {};
    const size_t indices = map->indicesInput;
    Axes indexed;
    for (size_t table = 0; indexed.empty(); ++table)
      for (const auto [label, axis] : llvm::zip(map->inputs[table]->labels, plan_.input(node, table)))
        if (map->roles[label] == ops::Role::Indexed) indexed.push_back(axis);
    const std::optional<Positions> positions = positionsAt(node, indices);
    if (!positions && anyVaries(indexed) && plan_.origin(*node.input(indices)) == Origin::Baked)
      return planFixedIndices(node, indexed);
    if (!positions || indexed.size() != 1 || positions->limit.isUnknown() || !grows(positions->limit))
      return {};
    const int64_t available = solver_.newSize(indexed[0]), needed = symbols_.after(positions->limit);
    if (available == AxisSolver::dynamicSize || needed <= available) return {};
    return failure(node.place(), concat("its table is too short: it has ", available, " entries, and ",
                                        needed, " are needed"));
  }

  /// Indices that do not count along with the axis can stand only for its ends.
  Status planFixedIndices(Node& node, AxisSpan indexed) {
    std::optional<Ints> indices = plan_.list(*node.input(1));
    const bool isFixed = indices && !anyVaries(plan_.input(node, 1));
    for (size_t i = 0; isFixed && i < indices->size(); ++i) {
      const Axis axis = indexed[i % indexed.size()];
      int64_t& index = (*indices)[i];
      if (!solver_.varies(axis) || index == -1 || (index == 0 && solver_.size(axis) > 1)) continue;
      if (index != solver_.size(axis) - 1 || index == 0)
        return failure(node.place(), concat("there is no telling what index ", index, " of an axis of size ",
                                            solver_.meaning(axis).str(), " stands for"));
      index = solver_.newSize(axis) - 1;
    }
    if (!isFixed)
      return failure(node.place(), "there is no telling how its baked indices depend on the lengths");
    if (indices != plan_.list(*node.input(1))) plan_.setList({&node, 1}, *indices);
    return {};
  }

  ResizePlan& plan_;
  const AxisSolver& solver_;
  const Symbols& symbols_;
  const PassContext& context_;
  llvm::DenseMap<Operand, Positions> baked_;
  llvm::DenseMap<const Value*, Positions> computed_;
  bool hasWarned_ = false;
};

} // namespace

Status planConstants(ResizePlan& plan, const PassContext& context) {
  return ConstantPlanner(plan, context).run();
}

} // namespace graft::llm::resize

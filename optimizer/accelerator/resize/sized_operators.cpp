// The operators that are told sizes, which an exporter writes down as numbers.
#include "optimizer/accelerator/resize/plan.h"
#include "runtime/support/text.h"

namespace graft::llm::resize {
namespace {

/// Exporters write "to the end" as the largest integer of one width or another.
constexpr int64_t openEnd = INT32_MAX;

/// Plans to put the new size of each of `axes` that changes in its entry of a list.
void planSizes(ResizePlan& plan, Node& node, std::string_view parameter, const Axes& axes) {
  plan.later([&plan, &node, parameter, axes]() -> Status {
    std::optional<Ints> sizes = plan.list(node, parameter);
    if (!sizes) return {};
    for (const auto [size, axis] : llvm::zip(llvm::reverse(*sizes), llvm::reverse(axes)))
      if (plan.solver.changes(axis) && size == plan.solver.size(axis)) size = plan.solver.newSize(axis);
    plan.setList(node, parameter, *sizes);
    return {};
  });
}

/// Axes for numbers that are sizes without being the size of an axis.
Axes axesFor(ResizePlan& plan, const Ints& sizes) {
  Axes axes;
  for (const int64_t size : sizes)
    axes.push_back(plan.solver.add(size));
  return axes;
}

bool relateTile(ResizePlan& plan, Node& node) {
  const std::optional<Ints> counts = plan.list(node, "repeats");
  if (!counts) return false;
  const Axes repeats = axesFor(plan, *counts), data = plan.input(node, 0), result = plan.output(node);
  for (const auto [count, from, to] : llvm::zip(repeats, data, result))
    if (plan.solver.size(count) == 1)
      plan.solver.equal(node, from, to);
    else
      plan.solver.regroup(node, {count, from}, to);
  planSizes(plan, node, "repeats", repeats);
  return true;
}

bool relatePad(ResizePlan& plan, Node& node, const AxisMap& map) {
  const Axes data = plan.input(node, 0), result = plan.output(node);
  const std::optional<Ints> pads = plan.list(node, "pads");
  if (!pads || llvm::any_of(*pads, [](int64_t pad) { return pad < 0; })) return false;
  const Axes margins = axesFor(plan, *pads);
  for (const auto [i, axis] : llvm::enumerate(map.namedAxes))
    plan.solver.sum(node, result[axis], {margins[i], data[axis], margins[i + map.namedAxes.size()]});
  planSizes(plan, node, "pads", margins);
  return true;
}

/// A Range along the sequence starts at 0, or at the position of the first token.
bool relateRange(ResizePlan& plan, Node& node) {
  plan.later([&plan, &node]() -> Status {
    const Axis axis = plan.output(node)[0];
    if (!plan.solver.varies(axis)) return {};
    const auto numberAt = [&](size_t position) -> std::optional<double> {
      const Value& value = *node.input(position);
      if (const auto numbers = value.constant() ? value.constant()->toDoubles() : std::nullopt)
        return numbers->at(0);
      const std::optional<Ints> numbers = plan.list(value);
      return numbers ? std::optional<double>(numbers->at(0)) : std::nullopt;
    };
    const std::optional<double> start = numberAt(0);
    if (plan.origin(node, "limit") != Origin::Baked &&
        (start == 0 || plan.origin(node, "start") != Origin::Baked))
      return {};
    const Dim length = plan.solver.meaning(axis), past = plan.symbols.past();
    const bool holdsPositions =
        start == plan.symbols.before(past) && plan.symbols.unbatched(length) == plan.symbols.seq();
    if (numberAt(2) != 1 || (start != 0 && !holdsPositions))
      return failure(node.place(), concat("it counts along ", length.str(),
                                          ", but not by ones from 0 or from the first token's position"));
    const Dim first = holdsPositions ? past : 0;
    plan.setList({&node, 0}, {plan.symbols.after(first)});
    plan.setList({&node, 1}, {plan.symbols.after(first + length)});
    return {};
  });
  return true;
}

/// One axis of a Slice with a step of 1.
class Cut {
public:
  struct Bounds {
    Dim begin, end;
  };

  Cut(ResizePlan& plan, Axis from, Axis to, int64_t begin, int64_t end)
      : solver_(plan.solver),
        symbols_(plan.symbols),
        from_(from),
        to_(to),
        writtenBegin_(begin),
        writtenEnd_(end) {}

  int64_t begin() const { return offset(writtenBegin_); }
  int64_t end() const { return offset(writtenEnd_); }
  bool isWhole() const { return begin() == 0 && end() == solver_.size(from_); }
  bool varies() const { return solver_.varies(from_) || solver_.varies(to_); }

  /// The bounds in terms of the lengths, if only one reading fits.
  std::optional<Bounds> bounds() const {
    const Dim whole = symbols_.unbatched(solver_.meaning(from_));
    if (!solver_.varies(to_)) {
      const llvm::SmallVector<Dim> begins = readings(writtenBegin_, whole),
                                   ends = readings(writtenEnd_, whole);
      if (begins.size() != 1 || ends.size() != 1) return std::nullopt;
      return Bounds{begins[0], ends[0]};
    }
    const Dim length = symbols_.unbatched(solver_.meaning(to_));
    if (begin() == 0) return Bounds{0, length};
    if (end() == solver_.size(from_) && (writtenBegin_ < 0 || !whole.isStatic()))
      return Bounds{whole - length, whole};
    if (length == symbols_.seq() && begin() == symbols_.before(symbols_.past()))
      return Bounds{symbols_.past(), symbols_.context()};
    if (const auto begins = readings(writtenBegin_, whole); begins.size() == 1 && !whole.isStatic())
      return Bounds{begins[0], begins[0] + length};
    return std::nullopt;
  }

  void carryForward(const Node& node) const {
    if (!solver_.varies(from_) || solver_.varies(to_)) return;
    if (const std::optional<Bounds> found = bounds(); found && symbols_.varies(found->end - found->begin))
      solver_.assign(node, to_, shape::DimVector{found->end - found->begin});
  }

  Status rewrite(const Node& node, int64_t& begin, int64_t& end) const {
    const std::optional<Bounds> found = bounds();
    const int64_t size = solver_.newSize(from_);
    if (!found)
      return failure(node.place(),
                     concat("there is no telling what ", this->begin(), ':', this->end(),
                            " of an axis of size ", solver_.meaning(from_).str(), " stands for"));
    begin = symbols_.after(found->begin);
    const int64_t newEnd = symbols_.after(found->end);
    if (begin < 0 || newEnd > size)
      return failure(node.place(),
                     concat(solver_.varies(from_) ? "its input" : "its table", " is too short: it has ", size,
                            " entries, and ", newEnd - std::min<int64_t>(begin, 0), " are needed"));
    if (end < openEnd || newEnd != size) end = newEnd;
    // What was counted from the end stays so, and can be read again by the next resize.
    if (writtenBegin_ < 0 && begin < size) begin -= size;
    if (writtenEnd_ < 0 && end < size) end -= size;
    return {};
  }

private:
  int64_t offset(int64_t written) const {
    const int64_t size = solver_.size(from_);
    return std::clamp<int64_t>(written < 0 ? written + size : written, 0, size);
  }

  /// What a bound may stand for: an end of the axis, a place where its parts meet, or one off an end.
  llvm::SmallVector<Dim> readings(int64_t written, Dim whole) const {
    const int64_t at = offset(written), size = solver_.size(from_);
    if (at == 0) return {0};
    if (at == size) return {whole};
    if (written == -1) return {whole - 1};
    const Dim seq = symbols_.seq();
    llvm::SmallVector<Dim> candidates;
    if (whole == symbols_.context()) {
      candidates = {seq, symbols_.past()};
    } else if (const Dim rest =
                   whole -
                   (shape::mentions(whole, *shape::symbolOf(symbols_.context())) ? symbols_.context() : seq);
               rest.isStatic()) {
      candidates = {rest, whole - rest};
    }
    llvm::erase_if(candidates, [&](Dim candidate) { return symbols_.before(candidate) != at; });
    if (!candidates.empty()) return candidates;
    if (written < 0 || at == size - 1) return {whole - (size - at)};
    if (at == 1) return {1};
    return {};
  }

  AxisSolver& solver_;
  const Symbols& symbols_;
  Axis from_, to_;
  int64_t writtenBegin_, writtenEnd_;
};

bool relateSlice(ResizePlan& plan, Node& node, const AxisMap& map, const LabelAxes& axes) {
  const std::optional<Ints> starts = plan.list(node, "starts"), ends = plan.list(node, "ends");
  if (!starts || !ends) return false;

  const bool isTable = plan.origin(*node.input(0)) == Origin::Baked;
  std::vector<std::pair<size_t, Cut>> cuts;
  for (const auto [i, window, start, end] : llvm::enumerate(map.windows, *starts, *ends)) {
    const Axis from = *axes[window.operand], to = *axes[window.result];
    if (plan.solver.size(from) == AxisSolver::dynamicSize) continue;
    if (window.stride != 1) {
      plan.solver.fix(node, from);
      plan.solver.fix(node, to);
      continue;
    }
    const Cut cut(plan, from, to, start, end);
    if (cut.isWhole() && (!isTable || end >= openEnd)) plan.solver.equal(node, from, to);
    plan.solver.relate([cut, &node] { cut.carryForward(node); });
    const bool adapts = (start == 0 || plan.origin(node, "starts") != Origin::Baked) &&
                        (end >= openEnd || plan.origin(node, "ends") != Origin::Baked);
    if (!adapts) cuts.emplace_back(i, cut);
  }
  plan.later([&plan, &node, cuts, starts = *starts, ends = *ends]() mutable -> Status {
    for (const auto& [i, cut] : cuts)
      if (cut.varies()) GRAFT_TRY(cut.rewrite(node, starts[i], ends[i]));
    plan.setList(node, "starts", starts);
    plan.setList(node, "ends", ends);
    return {};
  });
  return true;
}

/// A causal mask's diagonal lies as far right as the past is long.
bool relateTrilu(ResizePlan& plan, Node& node) {
  const Axes data = plan.input(node, 0);
  if (!node.input(1) || plan.origin(node, "k") != Origin::Baked) return true;
  plan.later([&plan, &node, rows = data[data.size() - 2], columns = data.back()]() -> Status {
    const Dim shift = plan.solver.meaning(columns) - plan.solver.meaning(rows);
    if (!plan.symbols.changes(shift)) return {};
    if (const std::optional<Ints> k = plan.list(node, "k")) {
      const int64_t offset = k->at(0) - plan.symbols.before(shift);
      const bool isShifted = offset == 0 || offset == 1, isPlain = k->at(0) == 0 || k->at(0) == 1;
      if (isShifted && !isPlain) plan.setList(node, "k", {plan.symbols.after(shift) + offset});
      if (isShifted != isPlain) return {};
    }
    return failure(node.place(), "there is no telling how its diagonal depends on the past");
  });
  return true;
}

} // namespace

bool relateCounts(ResizePlan& plan, Node& node) {
  return node.is(Op::Range) ? relateRange(plan, node) : node.is(Op::Tile) && relateTile(plan, node);
}

bool relateSizes(ResizePlan& plan, Node& node, const AxisMap& map, const LabelAxes& axes) {
  if (!map.sizesParameter.empty()) planSizes(plan, node, map.sizesParameter, plan.output(node));
  switch (node.op()) {
  case Op::Pad: return relatePad(plan, node, map);
  case Op::Slice: return relateSlice(plan, node, map, axes);
  case Op::Split:
    planSizes(plan, node, "split",
              Axes(llvm::map_range(map.windows, [&](auto& part) { return *axes[part.result]; })));
    return true;
  case Op::Tile: return false;
  case Op::Trilu: return relateTrilu(plan, node);
  default: return map.windows.empty() || llvm::is_contained(map.roles, ops::Role::Joined);
  }
}

} // namespace graft::llm::resize

#include "optimizer/accelerator/resize/tables.h"

#include "runtime/fold/fold.h"

#include <llvm/ADT/ArrayRef.h>

#include <algorithm>
#include <cmath>

namespace graft::llm::resize {
namespace {

using Numbers = llvm::ArrayRef<double>;

/// No mask or range is larger, and it bounds the memory that a mistyped length can take.
constexpr int64_t maxElements = int64_t{1} << 28;

/// Works on one lane at a time: the entries that differ only along the axes that vary.
class LaneResizer {
public:
  LaneResizer(Dims sizes, const Symbols& symbols) : symbols_(symbols), axes_(sizes.size()) {
    for (size_t i = sizes.size(); i-- > 0;) {
      const Dim size = symbols.unbatched(sizes[i]);
      axes_[i] = {size, {symbols.before(size), oldCount_}, {symbols.after(size), newCount_}};
      oldCount_ *= axes_[i].before.size;
      newCount_ *= axes_[i].after.size;
    }
  }

  int64_t oldCount() const { return oldCount_; }

  bool resize(Numbers lane, std::vector<double>& result, Table& table) const {
    llvm::SmallVector<const LaneAxis*> active;
    for (const LaneAxis& axis : axes_)
      if (differsAlong(lane, axis.before)) active.push_back(&axis);
    if (active.size() == 1)
      return resizeRamp(lane, *active[0], result, table) || resizeAngles(lane, *active[0], result);
    if (active.size() == 2) return table.isCausalMask = resizeMask(lane, *active[0], *active[1], result);
    result.insert(result.end(), newCount_, lane[0]);
    return active.empty();
  }

private:
  struct Extent {
    int64_t size, stride;
    int64_t indexOf(int64_t element) const { return element / stride % size; }
  };
  struct LaneAxis {
    Dim size;
    Extent before, after;
  };

  static bool differsAlong(Numbers lane, Extent axis) {
    for (int64_t i = 0; i < std::ssize(lane); ++i)
      if (axis.indexOf(i) != 0 && lane[i] != lane[i - axis.stride]) return true;
    return false;
  }

  /// Each number may come several times, as a token's does when it has several experts.
  bool resizeRamp(Numbers lane, const LaneAxis& axis, std::vector<double>& result, Table& table) const {
    const Dim seq = symbols_.seq(), past = symbols_.past();
    int64_t run = 1;
    while (lane[run * axis.before.stride] == lane[0])
      ++run;
    const bool countsTokens = axis.size == seq * run;
    const Dim first = countsTokens && lane[0] != 0 ? past : 0;
    if (run != 1 && !countsTokens) return false;
    const auto entry = [&](int64_t start, int64_t index) {
      const int64_t number = start + index / run;
      return static_cast<double>(number);
    };
    const int64_t oldStart = symbols_.before(first), newStart = symbols_.after(first);
    for (int64_t i = 0; i < axis.before.size; ++i)
      if (lane[i * axis.before.stride] != entry(oldStart, i)) return false;
    for (int64_t i = 0; i < newCount_; ++i)
      result.push_back(entry(newStart, axis.after.indexOf(i)));
    table.counts = {first, first + (countsTokens ? seq : axis.size)};
    return true;
  }

  /// The angles of a rotary embedding are the tokens' positions times a frequency. That is taken to be the
  /// float which gives every entry exactly.
  bool resizeAngles(Numbers lane, const LaneAxis& axis, std::vector<double>& result) const {
    const int64_t oldStart = symbols_.before(symbols_.past()), newStart = symbols_.after(symbols_.past());
    if (axis.size != symbols_.seq() || oldStart == 0) return false;
    const auto angle = [](float frequency, int64_t position) {
      return frequency * static_cast<float>(position);
    };
    const auto fits = [&](float frequency) {
      for (int64_t i = 0; i < axis.before.size; ++i)
        if (lane[i * axis.before.stride] != angle(frequency, oldStart + i)) return false;
      return true;
    };
    const auto guess = static_cast<float>(lane[0] / static_cast<double>(oldStart));
    for (const float frequency : {guess, std::nextafter(guess, 0.0F), std::nextafter(guess, 2 * guess)}) {
      if (!fits(frequency)) continue;
      for (int64_t i = 0; i < newCount_; ++i)
        result.push_back(angle(frequency, newStart + axis.after.indexOf(i)));
      return true;
    }
    return false;
  }

  /// An entry of a causal mask depends only on how far its key is from its query. Both end with the newest
  /// token, so that distance is counted from the ends of the axes.
  bool resizeMask(Numbers lane, const LaneAxis& rows, const LaneAxis& columns,
                  std::vector<double>& result) const {
    for (const Dim size : {rows.size, columns.size})
      if (size != symbols_.seq() && size != symbols_.context()) return false;
    const auto distance = [](Extent row, Extent column, int64_t element) {
      return (column.indexOf(element) - column.size) - (row.indexOf(element) - row.size);
    };
    const int64_t least = 1 - columns.before.size, most = rows.before.size - 1;
    std::vector<double> byDistance(most - least + 1);
    const auto at = [&](int64_t d) -> double& { return byDistance[std::clamp(d, least, most) - least]; };
    for (int64_t i = 0; i < oldCount_; ++i)
      at(distance(rows.before, columns.before, i)) = lane[i];
    for (int64_t i = 0; i < oldCount_; ++i)
      if (at(distance(rows.before, columns.before, i)) != lane[i]) return false;

    int edges = 0;
    for (int64_t d = least; d < most; ++d)
      edges += at(d) != at(d + 1) ? 1 : 0;
    const auto hasEdgeAt = [&](int64_t d) { return at(d - 1) != at(d) || at(d) != at(d + 1); };
    // A window may come without the diagonal, but an edge that starts in the first corner may belong there.
    const bool isWindow = edges == 1 && !hasEdgeAt(rows.before.size - columns.before.size);
    if (edges > 2 || !(hasEdgeAt(0) || isWindow)) return false;
    for (int64_t i = 0; i < newCount_; ++i)
      result.push_back(at(distance(rows.after, columns.after, i)));
    return true;
  }

  const Symbols& symbols_;
  llvm::SmallVector<LaneAxis> axes_;
  int64_t oldCount_ = 1, newCount_ = 1;
};

Tensor cast(const Tensor& tensor, ElementType type) {
  return tensor ? fold::evaluate(Op::Cast, {tensor}, {{"to", static_cast<int64_t>(type)}}) : tensor;
}

} // namespace

std::optional<Table> resizeTable(const Tensor& tensor, Dims sizes, const Symbols& symbols) {
  const int64_t count = symbols.after(productOf(sizes));
  if (count < 1 || count > maxElements || tensor.elementCount() > maxElements) return std::nullopt;
  std::vector<int64_t> order, newSizes, inverse(sizes.size());
  shape::DimVector varying;
  for (const bool varies : {false, true})
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      if (symbols.varies(sizes[axis]) != varies) continue;
      inverse[axis] = std::ssize(order);
      order.push_back(static_cast<int64_t>(axis));
      newSizes.push_back(symbols.after(sizes[axis]));
      if (varies) varying.push_back(sizes[axis]);
    }
  const Tensor lanes = fold::transpose(tensor, order);
  const std::optional<std::vector<double>> numbers = lanes ? lanes.toDoubles() : std::nullopt;
  if (!numbers) return std::nullopt;
  // The largest integers do not survive a double.
  if (isInteger(tensor.elementType()) &&
      cast(Tensor::of<double>(lanes.dims(), *numbers), tensor.elementType()) != lanes)
    return std::nullopt;

  const LaneResizer resizer(varying, symbols);
  Table table;
  std::vector<double> result;
  result.reserve(count);
  for (Numbers rest = *numbers; !rest.empty(); rest = rest.drop_front(resizer.oldCount()))
    if (!resizer.resize(rest.take_front(resizer.oldCount()), result, table)) return std::nullopt;
  const Tensor resized = cast(Tensor::of<double>(newSizes, result), tensor.elementType());
  if (!resized) return std::nullopt;
  table.tensor = fold::transpose(resized, inverse);
  return table;
}

} // namespace graft::llm::resize

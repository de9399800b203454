#include "optimizer/take/selection.h"

#include "graft/shapes.h"
#include "optimizer/accelerator/heads/cut.h"
#include "optimizer/interface/assignment.h"
#include "runtime/support/axis.h"
#include "runtime/support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace graft::take {
namespace {

using llm::Cut;
using Range = Selection::Range;

/// Keeps sums of bounds and sizes far from overflow. No axis is as long.
constexpr int64_t maxBound = int64_t{1} << 60;

Result<size_t> findOutput(const Graph& graph, std::string_view name) {
  std::vector<std::string_view> names;
  for (const auto [position, output] : llvm::enumerate(graph.outputs())) {
    if (output->name() == name) return position;
    names.push_back(output->name());
  }
  return interface::noneNamed(name, names, "output");
}

/// The shape as inferred, or else as declared. Nothing if even the rank is unknown.
std::optional<DeclaredShape> shapeOf(const Value& output, Model& model) {
  const std::optional<DeclaredShape> inferred = Shapes::of(model).facts(output).toType().shape;
  return inferred || !output.type() ? inferred : output.type()->shape;
}

/// Leaves `bound` alone if `text` is blank.
bool readBound(llvm::StringRef text, int64_t& bound) {
  if (text.trim().empty()) return true;
  if (!llvm::to_integer(text.trim(), bound, 10)) return false;
  bound = std::clamp(bound, -maxBound, maxBound);
  return true;
}

Result<Range> readRange(llvm::StringRef text, int64_t axis) {
  Range range{axis, 0, Cut::toEnd, !text.contains(':')};
  const auto [begin, end] = text.split(':');
  if (text.empty() || !readBound(begin, range.begin) || !readBound(end, range.end))
    return failure("", concat(quote(text), " is no index; write a number such as 0 or -1, a range without a "
                                           "step such as 2:5, -1: or :, or one ..."));
  if (range.dropsAxis && range.begin != -1) range.end = range.begin + 1;
  return range;
}

/// `size` is that of the axis, if it is a number.
Status checkRange(const Range& range, std::optional<int64_t> size, std::string_view text) {
  const bool isBackwards =
      range.end == 0 || (range.end <= range.begin && (range.begin < 0) == (range.end < 0));
  if (size ? Cut::slice(0, *size, range.begin, range.end).width() != 0 &&
                 (!range.dropsAxis || fromFront(range.begin, *size))
           : !isBackwards)
    return {};
  const std::string fits =
      size > 0 ? concat(", whose indices go from ", -*size, " to ", *size - 1) : std::string();
  return failure("", concat(quote(text), " takes nothing from axis ", range.axis, fits));
}

Result<std::vector<Range>> readRanges(llvm::StringRef list, const Type& type) {
  const DeclaredShape& shape = *type.shape;
  llvm::SmallVector<llvm::StringRef> texts;
  for (const llvm::StringRef text : llvm::split(list, ','))
    texts.push_back(text.trim());
  const auto* ellipsis = llvm::find(texts, "...");
  const size_t count = texts.size() - (ellipsis != texts.end());
  if (count > shape.size())
    return failure("", concat("the output is ", type.str(), ", so it takes at most ", shape.size(),
                              shape.size() == 1 ? " index" : " indices", ", not ", count));
  std::vector<Range> ranges;
  size_t axis = 0;
  for (const llvm::StringRef& text : texts) {
    if (&text == ellipsis) {
      axis += shape.size() - count;
      continue;
    }
    GRAFT_ASSIGN(const Range range, readRange(text, static_cast<int64_t>(axis)));
    if (range.dropsAxis || range.begin != 0 || range.end != Cut::toEnd) {
      GRAFT_TRY(checkRange(range, shape[axis].size, text));
      ranges.push_back(range);
    }
    ++axis;
  }
  return ranges;
}

} // namespace

Result<Selection> readSelection(std::string_view text, Model& model) {
  llvm::StringRef rest = llvm::StringRef(text).trim();
  if (!rest.consume_back("]") || !rest.contains('['))
    return failure("", "expected an output and its indices, as in 'logits[:, -1:]'");
  const auto [name, list] = rest.rsplit('[');
  GRAFT_ASSIGN(const size_t position, findOutput(model.graph(), name));
  const Value& output = *model.graph().outputs()[position];
  if (output.isGraphInput())
    return failure("", concat(quote(name), " is also an input, which must stay whole"));
  const std::optional<DeclaredShape> shape = shapeOf(output, model);
  if (!shape) return failure("", concat(quote(name), " is not a tensor whose rank is known"));
  const ElementType type = output.type() ? output.type()->elementType : Shapes::of(model).elementType(output);
  GRAFT_ASSIGN(std::vector<Range> ranges, readRanges(list, Type::tensor(type, shape)));
  return Selection{position, std::move(ranges)};
}

} // namespace graft::take

#include "compiler/check/generate/misfits.h"

#include "graft/shapes.h"
#include "runtime/support/axis.h"

#include <algorithm>

namespace graft::check {
namespace {

class OperandShapes {
public:
  OperandShapes(Model& model, const Node& node) : model_(model), node_(node) {}

  /// A negative axis counts from the end.
  std::optional<int64_t> size(size_t position, int64_t axis) const {
    const Dims dims = shape(position).value_or(Dims{});
    const std::optional<int64_t> found = fromFront(axis, std::ssize(dims));
    return found ? dims[*found].asStatic() : std::nullopt;
  }

  /// True unless the operand is known not to be a list of this length.
  bool mayBeList(size_t position, std::optional<int64_t> length) const {
    const std::optional<Dims> dims = shape(position);
    const std::optional<int64_t> actual = size(position, 0);
    return !dims || (dims->size() == 1 && (!actual || !length || actual == length));
  }

  std::optional<Dims> shape(size_t position) const {
    const Value* operand = node_.input(position);
    return operand ? Shapes::of(model_).facts(*operand).shape() : std::nullopt;
  }

private:
  Model& model_;
  const Node& node_;
};

std::string_view misfitOf(const Node& node, const OperandShapes& operands) {
  switch (node.op()) {
  case Op::Conv:
  case Op::ConvTranspose: {
    const std::optional<int64_t> filters = node.is(Op::Conv) ? operands.size(1, 0) : std::nullopt;
    return operands.mayBeList(2, filters) ? "" : "a convolution's bias must list one number for each filter";
  }
  case Op::GroupNormalization: {
    const std::optional<int64_t> length =
        node.schema()->sinceVersion < 21 ? node.intAttribute("num_groups") : operands.size(0, 1);
    return operands.mayBeList(1, length) && operands.mayBeList(2, length)
               ? ""
               : "GroupNormalization does not broadcast its scale or bias";
  }
  case Op::RotaryEmbedding: {
    const bool isPacked = operands.shape(0).value_or(Dims{}).size() == 3;
    const int64_t heads = isPacked ? std::max<int64_t>(node.intAttribute("num_heads").value_or(1), 1) : 1;
    return operands.size(0, -1).value_or(0) / heads % 2 == 0 ? ""
                                                             : "RotaryEmbedding needs heads of even size";
  }
  default: return "";
  }
}

} // namespace

std::string firstMisfit(Model& model) {
  for (const Node& node : model.graph().nodes())
    if (const std::string_view misfit = node.schema() ? misfitOf(node, {model, node}) : ""; !misfit.empty())
      return std::string(misfit);
  return "";
}

} // namespace graft::check

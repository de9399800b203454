// Operators that read a shape or give the same data another one. None reads or copies its data.
#include "runtime/fold/kernels/kernels.h"

#include <cstring>

namespace graft::fold {
namespace {

bool identity(Call& call) { return call.giveReshaped(call.dims()); }

bool shape(Call& call) {
  const int64_t rank = std::ssize(call.dims());
  const auto [begin, end] = shapeRange(call.intAttribute("start"), call.intAttribute("end", rank), rank);
  return call.give(Tensor::list(call.dims().subspan(begin, end - begin)));
}

bool size(Call& call) { return call.give(Tensor::scalar(call.input(0).elementCount())); }

bool hasElement(Call& call) { return call.give(Tensor::scalar(static_cast<bool>(call.input(0)))); }

bool reshape(Call& call) {
  auto dims = call.list("shape");
  if (!dims) return false;
  const bool allowsZero = call.intAttribute("allowzero") != 0;
  int64_t* inferred = nullptr;
  for (size_t axis = 0; axis < dims->size(); ++axis) {
    int64_t& dim = (*dims)[axis];
    if (dim == 0 && !allowsZero) {
      if (axis >= call.dims().size()) return false;
      dim = call.dims()[axis];
    } else if (dim == -1 && !inferred) {
      inferred = &dim;
      dim = 1;
    }
  }
  if (inferred) {
    if (!areReasonable(*dims) || product(*dims) == 0) return false;
    *inferred = call.input(0).elementCount() / product(*dims);
  }
  return call.giveReshaped(*dims);
}

bool flatten(Call& call) {
  const int64_t rank = std::ssize(call.dims()), given = call.intAttribute("axis");
  const auto axis = given == rank ? rank : normalize(given, rank);
  return axis && (given >= 0 || call.version() >= 11) &&
         call.giveReshaped(Ints{product(call.dims().first(*axis)), product(call.dims().subspan(*axis))});
}

bool squeeze(Call& call) {
  constexpr int64_t dropped = -1;
  Ints dims = toInts(call.dims());
  if (auto axes = call.list("axes")) {
    if (!normalizeAxes(*axes, dims.size())) return false;
    // Runtimes disagree on whether an empty list means all axes or none.
    if (axes->empty() && std::count(dims.begin(), dims.end(), 1) != 0) return false;
    for (int64_t axis : *axes)
      if (std::exchange(dims[axis], dropped) != 1) return false;
  } else {
    std::replace(dims.begin(), dims.end(), int64_t{1}, dropped);
  }
  dims.erase(std::remove(dims.begin(), dims.end(), dropped), dims.end());
  return call.giveReshaped(dims);
}

bool unsqueeze(Call& call) {
  // Exporters also give one axis as a scalar.
  auto axes = call.input(1) && call.input(1).rank() == 0 ? call.integers(1) : call.list("axes");
  if (!axes || !normalizeAxes(*axes, call.dims().size() + axes->size())) return false;
  Ints dims(call.dims().size() + axes->size(), 0);
  for (int64_t axis : *axes)
    dims[axis] = 1;
  auto next = call.dims().begin();
  for (int64_t& dim : dims)
    if (dim == 0) dim = *next++;
  return call.giveReshaped(dims);
}

bool dropout(Call& call) {
  const double ratio = call.input(1) ? call.scalar<double>(1) : 0.5;
  const bool isTraining =
      call.version() < 7 ? call.intAttribute("is_test") == 0 : call.input(2) && call.scalar<int64_t>(2) != 0;
  if (isTraining || !(ratio >= 0 && ratio < 1) || !identity(call)) return false;
  if (call.outputCount() == 1) return true;
  // Only from opset 12 on is the mask defined outside training.
  return call.version() >= 12 && call.produce(ElementType::Bool, call.dims(), [&](std::byte* mask) {
    std::memset(mask, 1, call.input(0).elementCount());
  });
}

bool bitCast(Call& call) {
  const ElementType type = call.typeAttribute("to");
  if (!isKnown(type) || bitWidth(type) != bitWidth(call.type())) return false;
  const bool toBool = type == ElementType::Bool;
  const size_t size = call.input(0).elementCount() * laneWidth(type);
  return call.produce(type, call.dims(), toBool, [&](std::byte* lanes) {
    std::memcpy(lanes, call.lanes(0), size);
    return !toBool || std::all_of(lanes, lanes + size, [](std::byte lane) { return lane <= std::byte{1}; });
  });
}

} // namespace

std::pair<int64_t, int64_t> shapeRange(int64_t start, int64_t end, int64_t rank) {
  const auto clamped = [=](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  return {clamped(start), std::max(clamped(start), clamped(end))};
}

Kernel shapeKernel(Op op) {
  switch (op) {
  case Op::Identity:
  case Op::OptionalGetElement: return identity;
  case Op::OptionalHasElement: return hasElement;
  case Op::Shape: return shape;
  case Op::Size: return size;
  case Op::Reshape: return reshape;
  case Op::Flatten: return flatten;
  case Op::Squeeze: return squeeze;
  case Op::Unsqueeze: return unsqueeze;
  case Op::Dropout: return dropout;
  case Op::BitCast: return bitCast;
  default: return nullptr;
  }
}

} // namespace graft::fold

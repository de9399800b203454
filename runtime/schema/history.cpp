#include "runtime/schema/history.h"

namespace graft {

Op successorOf(Op op) {
  switch (op) {
  case Op::Scatter: return Op::ScatterElements;
  case Op::Upsample: return Op::Resize;
  default: return op;
  }
}

std::span<const Respelling> respellings() {
  static constexpr Respelling table[] = {
      {Op::GridSample, 20, "mode", "bicubic", "cubic"},
      {Op::GridSample, 20, "mode", "bilinear", "linear"},
      {Op::Resize, 11, "coordinate_transformation_mode", "", "asymmetric"},
      {Op::RoiAlign, 16, "coordinate_transformation_mode", "", "output_half_pixel"},
  };
  return table;
}

int64_t leastIrVersionFor(int64_t opset) {
  // The first opset of each IR version from 4 on.
  constexpr int64_t firstOpsets[] = {9, 10, 11, 12, 15, 19, 21, 23, 24, 25, 28};
  int64_t version = 3;
  for (const int64_t first : firstOpsets)
    version += first <= opset ? 1 : 0;
  return version;
}

} // namespace graft

#include "runtime/fold/kernels/kernels.h"

namespace graft::fold {

Kernel kernelFor(Op op) {
  for (auto family : {shapeKernel, movementKernel, binaryKernel, indexingKernel, castKernel, generatorKernel,
                      unaryKernel, reductionKernel, matrixKernel})
    if (Kernel kernel = family(op)) return kernel;
  return nullptr;
}

} // namespace graft::fold

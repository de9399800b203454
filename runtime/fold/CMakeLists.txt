graft_runtime_part(fold
  SOURCES blocks.cpp call.cpp control_flow.cpp deferred.cpp dims.cpp evaluate.cpp fold.cpp fold_constants.cpp
          growth.cpp inline_branch.cpp lanes.cpp ort_fallback.cpp parallel.cpp view.cpp
          kernels/binary.cpp kernels/cast.cpp kernels/generators.cpp kernels/indexing.cpp kernels/kernels.cpp
          kernels/matrix.cpp kernels/movement.cpp kernels/reductions.cpp kernels/shape.cpp kernels/unary.cpp
  DEPENDS graft_ir graft_pass graft_shape graft_ort Threads::Threads)
# Vectorizes the marked loops, and needs no OpenMP library.
target_compile_options(graft_fold PRIVATE -fopenmp-simd)

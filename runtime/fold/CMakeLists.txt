file(GLOB sources CONFIGURE_DEPENDS *.cpp)
graft_runtime_part(fold SOURCES ${sources}
  DEPENDS graft_ir graft_ops graft_ort graft_pass graft_shape Threads::Threads)
# Vectorizes the marked loops, and needs no OpenMP library.
target_compile_options(graft_fold PRIVATE -fopenmp-simd)

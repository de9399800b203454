file(GLOB library CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rules/*.rules ${PROJECT_SOURCE_DIR}/rules/optional/*.rules)

# Fails if a standard rule fails or is untested.
add_test(NAME standard-rules COMMAND graft check ${library} --strict --trials 200)

# These say whether a rewrite pays, has a kernel, or keeps clear of overflow. A rule is right without them.
set(policies are_nested has_clip_kernel has_float_kernels has_gather_kernel has_integer_kernels is_dequantized
  is_moderate is_quick is_replaceable is_rounded_later magnitude may_end_fusion scales_safely suits_gather suits_gemm)
list(JOIN policies , policies)
add_test(NAME standard-rule-mutants
  COMMAND graft check ${library} --strict --mutants --policy ${policies} --trials 100 --min-caught 75)
set_tests_properties(standard-rule-mutants PROPERTIES LABELS slow TIMEOUT 3600)

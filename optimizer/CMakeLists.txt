file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB driver CONFIGURE_DEPENDS driver/*.cpp)
list(REMOVE_ITEM sources ${driver})
graft_part(driver SOURCES ${driver}
  DEPENDS graft_host graft_interpret graft_match graft_quant graft_shape graft_std graft_target graft_verify)
graft_part(std SOURCES ${sources}
  DEPENDS graft_fold graft_match graft_ops graft_pass graft_quant graft_rewrite graft_shape graft_structural graft_target
          graft_verify)
set_property(GLOBAL APPEND PROPERTY GRAFT_PUBLIC_PARTS graft_std graft_driver)

# The sets of the default pipeline, those that it runs only when asked, and those of the accelerator steps.
set(rules ${PROJECT_SOURCE_DIR}/rules)
file(GLOB standard CONFIGURE_DEPENDS ${rules}/*.rules)
file(GLOB optional CONFIGURE_DEPENDS ${rules}/optional/*.rules)
file(GLOB accelerator CONFIGURE_DEPENDS ${rules}/llm/*.rules)
graft_compile_rules(graft_std NAME standard NAMESPACE graft::standard LABEL std FILES ${standard})
graft_compile_rules(graft_std NAME optional NAMESPACE graft::optional LABEL std/optional FILES ${optional})
graft_compile_rules(graft_std NAME llm NAMESPACE graft::llm LABEL std/llm FILES ${accelerator})

# The targets, and the lowerings that lead to them.
foreach(folder targets lowering)
  file(GLOB files CONFIGURE_DEPENDS ${rules}/${folder}/*.rules)
  graft_compile_rules(graft_std NAME ${folder} NAMESPACE graft::builtin_${folder} LABEL std/${folder} FILES ${files})
endforeach()

# A matcher mostly calls the runtime. -O2 makes it no faster, and takes twice as long to compile.
get_target_property(matchers graft_std SOURCES)
list(FILTER matchers INCLUDE REGEX "\\.rules\\.cpp$")
set_property(SOURCE ${matchers} APPEND PROPERTY COMPILE_OPTIONS -O1)

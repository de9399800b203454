file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
graft_part(std SOURCES ${sources} DEPENDS graft_runtime)
set_property(GLOBAL APPEND PROPERTY GRAFT_PUBLIC_PARTS graft_std)

# The sets of the default pipeline, those that it runs only when asked, and those of the accelerator steps.
set(rules ${PROJECT_SOURCE_DIR}/rules)
file(GLOB standard CONFIGURE_DEPENDS ${rules}/*.rules)
file(GLOB optional CONFIGURE_DEPENDS ${rules}/optional/*.rules)
file(GLOB accelerator CONFIGURE_DEPENDS ${rules}/llm/*.rules)
graft_compile_rules(graft_std NAME standard NAMESPACE graft::standard LABEL std FILES ${standard})
graft_compile_rules(graft_std NAME optional NAMESPACE graft::optional LABEL std/optional FILES ${optional})
graft_compile_rules(graft_std NAME llm NAMESPACE graft::llm LABEL std/llm FILES ${accelerator})

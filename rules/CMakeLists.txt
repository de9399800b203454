graft_part(std SOURCES optimizer.cpp pipeline.cpp upgrade.cpp DEPENDS graft_runtime)
add_library(Graft::std ALIAS graft_std)
include(llm/CMakeLists.txt)

# The sets of the default pipeline, and those that it runs only when asked.
file(GLOB standard CONFIGURE_DEPENDS *.rules)
file(GLOB optional CONFIGURE_DEPENDS optional/*.rules)
graft_add_rules(graft_std NAME standard NAMESPACE graft::standard LABEL std FILES ${standard})
graft_add_rules(graft_std NAME optional NAMESPACE graft::optional LABEL std/optional FILES ${optional})

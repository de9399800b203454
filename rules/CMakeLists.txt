graft_part(std SOURCES assembly.cpp optimizer.cpp pipeline.cpp upgrade.cpp DEPENDS graft_runtime)
include(llm/CMakeLists.txt)

# The sets of the default pipeline, and those that it runs only when asked.
file(GLOB standard CONFIGURE_DEPENDS *.rules)
file(GLOB optional CONFIGURE_DEPENDS optional/*.rules)
graft_add_rules(graft_std NAME standard NAMESPACE graft::standard LABEL std FILES ${standard})
graft_add_rules(graft_std NAME optional NAMESPACE graft::optional LABEL std/optional FILES ${optional})

# Hosts get the same code as a shared library, which hides the LLVM in it.
graft_shared_library(graft_standard FILE graft-std EXPORT std)
target_link_libraries(graft_standard PUBLIC graft_runtime PRIVATE $<BUILD_INTERFACE:$<LINK_LIBRARY:WHOLE_ARCHIVE,graft_std>>)

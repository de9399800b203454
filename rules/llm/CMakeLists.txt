# The passes that prepare models for accelerators. The folder above includes this file, because generated
# sources can join a target only in the folder that made it.
file(GLOB_RECURSE acceleratorSources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
target_sources(graft_std PRIVATE ${acceleratorSources})

file(GLOB acceleratorRules CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.rules)
if(acceleratorRules)
  graft_add_rules(graft_std NAME llm NAMESPACE graft::llm LABEL std/llm FILES ${acceleratorRules})
endif()

# libgraft.so, which hosts and plugins link. The optimizer needs the runtime's internals, so both are in it.
add_library(graft_shared SHARED)
graft_export_interface(graft_shared)
set_target_properties(graft_shared PROPERTIES
  OUTPUT_NAME graft EXPORT_NAME runtime VERSION ${PROJECT_VERSION} SOVERSION ${GRAFT_SOVERSION})
target_compile_features(graft_shared PUBLIC cxx_std_20)
target_include_directories(graft_shared PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${GRAFT_GENERATED_DIR}>)
add_dependencies(graft_shared graft_pattern_ops)
add_library(Graft::runtime ALIAS graft_shared)

add_library(graft_standard INTERFACE)
set_target_properties(graft_standard PROPERTIES EXPORT_NAME std)
target_link_libraries(graft_standard INTERFACE graft_shared)
add_library(Graft::std ALIAS graft_standard)

# The same library for a project without C++.
add_library(graft_c INTERFACE)
set_target_properties(graft_c PROPERTIES EXPORT_NAME c)
target_include_directories(graft_c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(graft_c INTERFACE $<LINK_ONLY:graft_shared>)
# A C compiler need not know where the C++ library is; the loader does.
target_link_options(graft_c INTERFACE LINKER:--allow-shlib-undefined)
add_library(Graft::c ALIAS graft_c)

add_executable(graftc main.cpp ${PROJECT_SOURCE_DIR}/runtime/support/older_libstdcxx.cpp)
add_executable(Graft::graftc ALIAS graftc)
target_link_libraries(graftc PRIVATE graft_emit CLI11::CLI11)

include(${PROJECT_SOURCE_DIR}/cmake/GraftRules.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/GraftPlugin.cmake)

add_library(fuzz-targets OBJECT dims.cpp encodings.cpp models.cpp rules.cpp ../property/shape/evaluate.cpp)
target_link_libraries(fuzz-targets PUBLIC graft_std graft_emit graft_format graft_interpret graft_runtime)

graft_test(fuzz-findings SOURCES findings_test.cpp DEPENDS fuzz-targets)

# It links only in the sanitize preset, whose compiler has libFuzzer.
add_executable(graft-fuzz EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(graft-fuzz PRIVATE fuzz-targets)
target_link_options(graft-fuzz PRIVATE -fsanitize=fuzzer)

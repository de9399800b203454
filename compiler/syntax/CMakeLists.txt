# The tool and the runtime must be of one version. The static runtime spares every start a shared library.
find_program(GRAFT_ANTLR antlr4 REQUIRED)
find_path(GRAFT_ANTLR_INCLUDE antlr4-runtime.h PATH_SUFFIXES antlr4-runtime REQUIRED)
find_library(GRAFT_ANTLR_RUNTIME NAMES libantlr4-runtime.a antlr4-runtime REQUIRED)

set(parser ${GRAFT_GENERATED_DIR}/grammar)
add_custom_command(
  OUTPUT ${parser}/RulesLexer.cpp ${parser}/RulesLexer.h ${parser}/RulesParser.cpp ${parser}/RulesParser.h
  COMMAND ${GRAFT_ANTLR} -Dlanguage=Cpp -no-listener -Werror -package graft::grammar -o ${parser} Rules.g4
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/grammar
  DEPENDS ${PROJECT_SOURCE_DIR}/grammar/Rules.g4
  COMMENT "Generating the parser")
add_custom_target(generated-parser DEPENDS ${parser}/RulesParser.cpp)
add_dependencies(generated-sources generated-parser)
set_source_files_properties(${parser}/RulesLexer.cpp ${parser}/RulesParser.cpp PROPERTIES COMPILE_OPTIONS "-w;-O1")

graft_part(syntax
  SOURCES ast_builder.cpp expectation.cpp messages.cpp parse.cpp syntax_error.cpp tokens.cpp
          ${parser}/RulesLexer.cpp ${parser}/RulesParser.cpp
  DEPENDS graft_support)
add_dependencies(graft_syntax generated-parser)
target_include_directories(graft_syntax SYSTEM PRIVATE ${GRAFT_ANTLR_INCLUDE})
target_link_libraries(graft_syntax PRIVATE ${GRAFT_ANTLR_RUNTIME} Threads::Threads)

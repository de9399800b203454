# graft_add_rules(TARGET FILES a.rules … [NAME name] [NAMESPACE ns] [IMPORT_DIRS dir …] [LABEL text])
#
# Compiles rules to C++ and adds it to TARGET, which must be made in the same folder. The target and its users
# can then include "NAME.rules.h". NAME is by default the first file's stem, and NAMESPACE is NAME_rules. Files
# that name the same ruleset share its decision tree. With LABEL, the generated code speaks of a file as
# LABEL/FILENAME and not by its path. It is regenerated when a file, or one that it imports, changes.
function(graft_add_rules target)
  graft_compile_rules(${ARGV})
  # Set as properties, since target_link_libraries() would tie the caller to one of its two signatures.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Graft::runtime)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Graft::runtime)
endfunction()

# The same for Graft's own targets, which link the runtime statically.
function(graft_compile_rules target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;NAMESPACE;LABEL" "FILES;IMPORT_DIRS")
  if(NOT arg_FILES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: graft_add_rules(TARGET FILES a.rules ... [NAME name] [NAMESPACE ns] "
                        "[IMPORT_DIRS dir ...] [LABEL text])")
  endif()
  if(NOT arg_NAME)
    list(GET arg_FILES 0 first)
    cmake_path(GET first STEM LAST_ONLY arg_NAME)
  endif()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.generated)
  set(prefix ${folder}/${arg_NAME})
  set(outputs ${prefix}.rules.h ${prefix}.rules.cpp)
  set(files "")
  list(LENGTH arg_FILES count)
  foreach(file IN LISTS arg_FILES)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    list(APPEND files ${file})
    if(count GREATER 1)
      cmake_path(GET file STEM LAST_ONLY stem)
      list(APPEND outputs ${prefix}.${stem}.rules.cpp)
    endif()
  endforeach()

  set(options --name ${arg_NAME} --depfile ${prefix}.d)
  if(arg_NAMESPACE)
    list(APPEND options --namespace ${arg_NAMESPACE})
  endif()
  if(arg_LABEL)
    list(APPEND options --label ${arg_LABEL})
  endif()
  foreach(directory IN LISTS arg_IMPORT_DIRS)
    cmake_path(ABSOLUTE_PATH directory NORMALIZE)
    list(APPEND options -I ${directory})
  endforeach()

  add_custom_command(OUTPUT ${outputs}
    COMMAND Graft::graftc ${files} -o ${folder} ${options}
    DEPENDS Graft::graftc ${files}
    DEPFILE ${prefix}.d
    COMMENT "Compiling the rules of ${arg_NAME}" VERBATIM)
  string(MAKE_C_IDENTIFIER "${target}_${arg_NAME}_rules" step)
  add_custom_target(${step} DEPENDS ${outputs})
  add_dependencies(${target} ${step})
  if(TARGET generated-sources)
    add_dependencies(generated-sources ${step})
  endif()

  target_sources(${target} PRIVATE ${outputs})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${folder}>)
endfunction()

# cmake -DFOLDER=… -DTRAITS=… -DOUTPUT=… -P embed.cmake: writes the definition of standardSources().
file(GLOB_RECURSE files RELATIVE ${FOLDER} ${FOLDER}/*.rules)
list(APPEND files groups.rules)
list(SORT files)
include(${CMAKE_CURRENT_LIST_DIR}/groups.cmake)
set(entries "")
foreach(file ${files})
  if(file STREQUAL "groups.rules")
    string(HEX "${groups}" text)
  else()
    file(READ ${FOLDER}/${file} text HEX)
  endif()
  string(REGEX REPLACE ".." "\\\\x\\0" text "${text}")
  string(APPEND entries "    {\"std/${file}\", \"${text}\"},\n")
endforeach()
list(LENGTH files count)
file(WRITE ${OUTPUT} "#include \"compiler/library/standard_library.h\"

std::span<const graft::sema::EmbeddedSource> graft::library::standardSources() {
  static constexpr sema::EmbeddedSource sources[] = {\n${entries}    {}};
  return {sources, ${count}};
}
")

# cmake -DFOLDER=… -DOUTPUT=… -P embed.cmake: writes the definition of standardSources().
file(GLOB_RECURSE files RELATIVE ${FOLDER} ${FOLDER}/*.rules)
set(entries "")
foreach(file ${files})
  file(READ ${FOLDER}/${file} text HEX)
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

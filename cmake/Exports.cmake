# cmake -DHEADERS=FOLDER -DOUTPUT=PREFIX -P Exports.cmake
#
# Lists the symbols of what the public headers declare, as the version script PREFIX.map for libraries and as the
# dynamic list PREFIX.list for programs. It relies on clang-format, which starts each namespace, class and free
# function in the first column. test/package holds the result against what a compiler sees in the headers.

# "graft::io" becomes "5graft2io".
function(mangle name result)
  string(REPLACE "::" ";" parts ${name})
  set(mangled "")
  foreach(part ${parts})
    string(LENGTH ${part} length)
    string(APPEND mangled ${length}${part})
  endforeach()
  set(${result} ${mangled} PARENT_SCOPE)
endfunction()

# The free operators, and the built-in functions of the rule language, which are declared as lists; and c.h.
set(patterns "_ZN5graft[a-z][a-zA-Z]E*" "_ZN5graft5match7builtin*" "graft_*")

set(word "[A-Za-z_][A-Za-z0-9_]*")
set(namespace "namespace ([a-z:]+) {")
set(class "(class|struct) (${word})( final)? [{:]")
set(function "[A-Za-z][^\n(=;]*[ *&](${word})\\(")
file(GLOB_RECURSE headers ${HEADERS}/*.h)
foreach(header ${headers})
  file(READ ${header} text)
  string(REGEX REPLACE "\\[\\[[a-z:_]+\\]\\] " "" text "${text}")
  string(REGEX MATCHALL "\n(${namespace}|} // namespace|${class}|${function})" declarations "${text}")
  set(scopes "")
  foreach(declaration ${declarations})
    if(declaration MATCHES "^\n${namespace}")
      mangle(${CMAKE_MATCH_1} scope)
      list(APPEND scopes ${scope})
    elseif(declaration MATCHES "^\n}")
      list(POP_BACK scopes)
    elseif(scopes)
      list(JOIN scopes "" scope)
      if(declaration MATCHES "^\n${class}")
        mangle(${CMAKE_MATCH_2} name)
        # Members, those with qualifiers, and the type's information and virtual table.
        list(APPEND patterns "_ZN${scope}${name}*" "_ZN[KRO]${scope}${name}*" "_ZT[ISV]N${scope}${name}E")
      elseif(declaration MATCHES "^\n${function}")
        mangle(${CMAKE_MATCH_1} name)
        list(APPEND patterns "_ZN${scope}${name}[BE]*")
      endif()
    endif()
  endforeach()
endforeach()

list(REMOVE_DUPLICATES patterns)
list(JOIN patterns ";\n  " lines)
file(WRITE ${OUTPUT}.map "{ global:\n  ${lines};\n  PyInit_*;\nlocal: *; };\n")
file(WRITE ${OUTPUT}.list "{\n  ${lines};\n};\n")

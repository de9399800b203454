# Each phase may depend on those before it.
foreach(phase syntax sema library plan emit interpret check format lsp)
  file(GLOB list CONFIGURE_DEPENDS ${phase}/CMakeLists.txt)
  if(list)
    add_subdirectory(${phase})
  endif()
endforeach()

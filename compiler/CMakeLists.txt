# Each phase may depend on those before it.
foreach(phase syntax sema library plan emit interpret check format lsp)
  add_subdirectory(${phase})
endforeach()

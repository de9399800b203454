graft_part(lsp
  SOURCES completion.cpp document.cpp hover.cpp server.cpp
  DEPENDS graft_sema graft_format graft_schema_docs LLVMSupportLSP)
set_property(GLOBAL APPEND PROPERTY GRAFT_TOOL_PARTS graft_lsp)

graft_part(lsp
  SOURCES completion.cpp document.cpp hover.cpp server.cpp
  DEPENDS graft_sema graft_format graft_schema_docs LLVMSupportLSP)

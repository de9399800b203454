graft_test(front-property SOURCES edits_test.cpp DEPENDS graft_format graft_lsp graft_plan graft_library)

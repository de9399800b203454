graft_runtime_part(pass
  SOURCES
    builder.cpp call_graph.cpp clone.cpp dim_names.cpp extract.cpp merge_types.cpp pass.cpp pass_context.cpp
    pass_options.cpp pass_registry.cpp pipeline.cpp pipeline_parser.cpp run_pass.cpp values.cpp
  DEPENDS graft_io graft_ir)

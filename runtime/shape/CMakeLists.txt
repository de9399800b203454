graft_runtime_part(shape
  SOURCES
    dim/choice.cpp dim/expression.cpp dim/parse.cpp dim/polynomial.cpp dim/print.cpp dim/proof.cpp
    ops/control_flow.cpp ops/elementwise.cpp ops/functions.cpp ops/generators.cpp ops/indexing.cpp ops/layers.cpp
    ops/layout.cpp ops/libonnx.cpp ops/products.cpp ops/reductions.cpp ops/resampling.cpp ops/reshaping.cpp
    ops/sequences.cpp ops/windows.cpp
    simplify/operands.cpp simplify/plan.cpp simplify/rebuild.cpp simplify/simplify_shapes.cpp
    annotate.cpp call.cpp check_types.cpp declarations.cpp equalities.cpp fact_store.cpp facts.cpp
    hide_disputed_shapes.cpp load_failures.cpp opened_dims.cpp precedents.cpp solver.cpp specialize.cpp stepper.cpp tracker.cpp
  DEPENDS graft_pass graft_io graft_onnx graft_ir)

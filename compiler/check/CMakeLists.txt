graft_part(check
  SOURCES advice.cpp agreement.cpp bindings.cpp check.cpp choices.cpp conform.cpp counterexample.cpp data.cpp
    examination.cpp feeds.cpp generator.cpp leaves.cpp misfits.cpp mutations.cpp numerics.cpp probe.cpp quirks.cpp
    recipes.cpp recipes_indexing.cpp recipes_layout.cpp recipes_network.cpp report.cpp sampler.cpp sandbox.cpp search.cpp
    site.cpp subject.cpp trial.cpp variations.cpp wish.cpp
  DEPENDS graft_interpret)
set_property(GLOBAL APPEND PROPERTY GRAFT_TOOL_PARTS graft_check)

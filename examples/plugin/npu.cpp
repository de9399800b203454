// A plugin with a rule set, the native function that it calls, and a hand-written pass.

#include "graft/pipeline.h"
#include "graft/plugin.h"
#include "npu.rules.h"

// NOLINTNEXTLINE(readability-identifier-naming): it has the name that the rules give it.
bool npu_rules::fits_on_chip(graft::Value& w) { return w.constant()->byteSize() <= 32; }

static graft::Result<size_t> stampProducer(graft::Model& model, graft::PassContext& /*context*/) {
  return std::exchange(model.producerName, "acme") == "acme" ? 0 : 1;
}

GRAFT_PLUGIN(plugin) {
  plugin.add(graft::makePass({.name = "stamp", .summary = "Names Acme as the producer."}, stampProducer),
             graft::Stage::Final);
}

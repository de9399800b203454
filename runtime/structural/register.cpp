// The names, summaries and options of the structural passes.
#include "graft/edit.h"
#include "graft/io.h"
#include "graft/passes.h"
#include "graft/pipeline.h"
#include "runtime/structural/structural.h"
#include "runtime/support/text.h"

#include <algorithm>

namespace graft {
namespace {

using Kind = OptionInfo::Kind;
using Body = Result<size_t> (*)(Model&, const PassOptions&, PassContext&);

struct Entry {
  PassInfo info;
  Body body;
  std::vector<OptionInfo> options;
};

constexpr Scope outsideFunctions{.functions = false};
constexpr Scope onlyMainGraph{.subgraphs = false, .functions = false};

template <size_t (*run)(Model&)>
Result<size_t> withoutOptions(Model& model, const PassOptions&, PassContext&) {
  return run(model);
}

Result<size_t> runCse(Model& model, const PassOptions& options, PassContext&) {
  if (options.flag("quick")) return passes::mergeRepeats(model);
  return passes::mergeCommonSubexpressions(model, options.integer("size-limit"));
}

Result<size_t> runDedup(Model& model, const PassOptions& options, PassContext&) {
  const bool isLimited = options.isGiven("size-limit");
  return passes::mergeDuplicateInitializers(model, isLimited ? std::optional(options.integer("size-limit"))
                                                             : std::nullopt);
}

Result<size_t> runLiftConstants(Model& model, const PassOptions& options, PassContext&) {
  return passes::liftConstants(model, options.integer("min-size"));
}

Result<size_t> runClearMetadata(Model& model, const PassOptions& options, PassContext&) {
  return passes::clearMetadata(model, options.flag("model"));
}

Result<size_t> runSort(Model& model, const PassOptions&, PassContext&) {
  GRAFT_ASSIGN(size_t changes, sortTopologically(model.graph()));
  for (const Function* function : model.functions()) {
    GRAFT_ASSIGN(const size_t sorted, sortTopologically(function->body()));
    changes += sorted;
  }
  return changes;
}

Result<size_t> runOnnxCheck(Model& model, const PassOptions& options, PassContext&) {
  GRAFT_TRY(checkWithOnnx(model, options.flag("full")));
  return size_t{0};
}

Result<size_t> runInline(Model& model, const PassOptions& options, PassContext& context) {
  const auto lists = [](const std::vector<std::string>& names, const Function& function) {
    return std::ranges::count(names, function.name().type) != 0 ||
           std::ranges::count(names, function.name().str()) != 0;
  };
  InlineOptions settings{.bestEffort = options.flag("best-effort"),
                         .maxNodes = static_cast<uint64_t>(options.integer("max-nodes"))};
  settings.filter = [&, only = options.list("only"),
                     except = options.list("except")](const Function& function) {
    return (only.empty() || lists(only, function)) && !lists(except, function);
  };
  settings.onCallsLeft = [&](const Diagnostic& why) {
    context.warn(why.place, "not inlined: " + why.message);
  };

  const size_t functionCount = model.functions().size();
  GRAFT_ASSIGN(const std::vector<InlinedFunction> inlined, inlineFunctions(model, settings));
  size_t changes = functionCount - model.functions().size();
  for (const auto& [name, calls] : inlined) {
    context.log(LogLevel::Info, concat("inlined ", counted(calls, "call"), " of ", printable(name)));
    changes += calls;
  }
  return changes;
}

std::vector<Entry> entries() {
  using namespace passes;
  return {
      {{"dead-code", "Removes unused nodes, initializers and optional outputs, and trailing omitted inputs."},
       withoutOptions<removeDeadCode>},
      {{"remove-identity", "Removes each Identity that no graph's output needs."},
       withoutOptions<removeIdentities>},
      {{"remove-dropout", "Removes each Dropout that drops nothing and whose mask is unused."},
       withoutOptions<removeDropouts>},
      {{"cse", "Merges nodes that compute the same from the same operands."},
       runCse,
       {{"size-limit", Kind::Count, "256",
         "Constants of up to so many elements count as the same if they are equal."},
        {"quick", Kind::Flag, "false",
         "Merges only the constants and shape arithmetic that the main graph writes alike."}}},
      {{"dedup-initializers", "Merges initializers of the same type, shape and bits."},
       runDedup,
       {{"size-limit", Kind::Count, "", "Leaves initializers of more elements alone."}}},
      {{"lift-constants", "Turns Constant nodes into initializers.", outsideFunctions},
       runLiftConstants,
       {{"min-size", Kind::Count, "0", "Leaves constants of fewer elements alone."}}},
      {{"lift-subgraph-initializers", "Moves the initializers of subgraphs to the main graph.",
        outsideFunctions},
       withoutOptions<liftSubgraphInitializers>},
      {{"add-initializers-to-inputs", "Lists the initializers as inputs, which callers can override.",
        onlyMainGraph},
       withoutOptions<addInitializersToInputs>},
      {{"remove-initializers-from-inputs", "Makes constants of the inputs that have a default.",
        onlyMainGraph},
       withoutOptions<removeInitializersFromInputs>},
      {{"add-default-attributes", "Spells out the attributes that are left to their defaults."},
       withoutOptions<addDefaultAttributes>},
      {{"clear-metadata", "Removes doc strings and metadata from the parts of the model."},
       runClearMetadata,
       {{"model", Kind::Flag, "false", "Removes the model's own too."}}},
      {{"fix-names", "Gives each value, node and graph a name of its own."}, withoutOptions<fixNames>},
      {{"fix-outputs",
        "Adds an Identity for each output that is an input, an initializer, an outer value or a repeat."},
       withoutOptions<fixOutputs>},
      {{"sort", "Puts each node after what it uses, and otherwise keeps the order."}, runSort},
      {{"unused-functions", "Removes functions that are never called."},
       withoutOptions<removeUnusedFunctions>},
      {{"unused-opsets", "Removes imports of domains that no node uses."},
       withoutOptions<removeUnusedOpsets>},
      {{"inline", "Replaces calls by the bodies of their functions."},
       runInline,
       {{"only", Kind::List, "", "Inlines only these functions, named as `f` or `domain::f`."},
        {"except", Kind::List, "", "Keeps these functions."},
        {"best-effort", Kind::Flag, "false",
         "Warns of what cannot be inlined and leaves it, instead of failing."},
        {"max-nodes", Kind::Count, concat(InlineOptions{}.maxNodes),
         "Refuses if there would be more nodes."}}},
      {{.name = "onnx-check",
        .summary = "Runs ONNX's own checker, on a model of any size.",
        .readOnly = true},
       runOnnxCheck,
       {{"full", Kind::Flag, "false", "Adds strict type and shape inference."}}},
  };
}

} // namespace

Status registerStructuralPasses(PassRegistry& registry) {
  for (auto& [info, body, options] : entries()) {
    info.idempotent = true;
    const auto create = [info, body](const PassOptions& given) -> Result<PassPtr> {
      return makePass(
          info, [body, given](Model& model, PassContext& context) { return body(model, given, context); });
    };
    GRAFT_TRY(registry.add({.info = info, .options = std::move(options), .create = create}));
  }
  return {};
}

} // namespace graft

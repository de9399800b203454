#include "optimizer/accelerator/experts/adapt.h"

#include "graft/edit.h"
#include "graft/pipeline.h"
#include "llm.rules.h"
#include "optimizer/accelerator/experts/weighting.h"
#include "optimizer/accelerator/experts/writer.h"
#include "optimizer/accelerator/passes.h"
#include "runtime/support/text.h"
#include "standard.rules.h"

#include <llvm/ADT/STLExtras.h>

namespace graft::llm::experts {
namespace {

/// The first with ScatterElements.
constexpr int64_t leastOpset = 11;

PassInfo passInfo() {
  return {.name = "adapt-moe",
          .summary = "Gives mixtures of experts static shapes, for prefill or for decode.",
          .scope = {.subgraphs = false, .functions = false}};
}

Status tidy(Model& model, PassContext& context, std::vector<PassPtr> rules) {
  GRAFT_TRY(canonicalize(model, context));
  GRAFT_TRY(runPass(*sequence(std::move(rules)), model, context));
  return canonicalize(model, context).status();
}

/// The gates of each expert must follow the new number of slots, as they do unless the exporter wrote it
/// down.
Status checkGates(Router& router, const Mixture& mixture) {
  findWeightings(router);
  for (const auto [expert, program] : llvm::enumerate(mixture.programs)) {
    const Step& gate = *std::ranges::find(*program, Step::Kind::Gate, &Step::kind);
    const bool follows =
        gate.layout == GateLayout::BySlot
            ? router.shapes.facts(*gate.source).elementCount() == router.tokenCount() * router.slotCount()
            : !gate.isMasked || masksOthers(router, gate, static_cast<int64_t>(expert));
    if (!follows)
      return failure(gate.source->producer()->place(),
                     "it is written for the model's own number of experts per token");
  }
  return {};
}

Status setSlotCount(const Router& router, const Mixture& mixture, int64_t count, PassContext& context) {
  Node& topK = router.topK();
  if (count < 1 || count > router.expertCount())
    return failure(topK.place(), concat("it chooses among ", router.expertCount(),
                                        " experts, so it cannot choose ", count));
  Value& old = *topK.input(1);
  topK.setInput(1, &topK.graph().constant(Tensor::list(Ints{count})));
  eraseIfDead(old);
  for (const Node* node = &topK; node; node = node->next())
    if (const Verdict verdict = router.shapes.infer(*node); verdict.isContradiction())
      return failure(node->place(),
                     "it is written for the model's own number of experts per token: " + verdict.reason);
  Router changed(topK);
  GRAFT_TRY(checkGates(changed, mixture));
  context.warn(topK.place(), concat("each token now takes ", counted(count, "expert"), " instead of ",
                                    router.slotCount(), ", which changes the model's results"));
  return {};
}

/// Returns whether the mixture was in another form.
Result<bool> convert(Node& topK, const Options& options, PassContext& context) {
  if (!Router::hasFixedSizes(topK))
    return failure(topK.place(), "the number of its tokens is not fixed; run graft resize first");
  if (topK.graph().opset() < leastOpset)
    return failure(topK.place(),
                   concat("its experts need opset ", leastOpset, " or later; run graft opt --opset first"));
  Router router(topK);
  GRAFT_ASSIGN(const Mixture mixture, recognizeMixture(router));
  const bool changesSlots = options.expertsPerToken && options.expertsPerToken != router.slotCount();

  bool stacks = router.tokenCount() == 1;
  if (const std::string obstacle = stacks ? obstacleToStacking(router, mixture) : ""; !obstacle.empty()) {
    context.warn(topK.place(), "all its experts run, since they cannot be stacked: " + obstacle);
    stacks = false;
  }
  if (!stacks && !changesSlots && options.predicates &&
      llvm::all_of(mixture.terms, std::mem_fn(&Summand::hasPredicate)))
    return false;
  GRAFT_TRY(stacks ? writeChosenExperts(router, mixture, context)
                   : writeAllExperts(router, mixture, options.predicates, context));
  if (changesSlots) GRAFT_TRY(setSlotCount(router, mixture, *options.expertsPerToken, context));
  return true;
}

Result<size_t> adapt(Model& model, const Options& options, PassContext& context) {
  GRAFT_TRY(tidy(model, context, {standard::sequencesRules(), standard::castsRules()}));
  std::vector<Node*> candidates;
  for (Node& node : model.graph().nodes())
    if (node.is(Op::TopK)) candidates.push_back(&node);
  if (candidates.empty()) return failure("", "the model has no mixture of experts: no TopK chooses any");

  size_t found = 0, converted = 0;
  for (Node* topK : candidates) {
    if (!topK->isLive()) continue;
    spellOutWeightedSums(*topK, context);
    if (!choosesExperts(*topK)) continue;
    ++found;
    GRAFT_ASSIGN(const bool hasChanged, convert(*topK, options, context));
    converted += hasChanged ? 1 : 0;
  }
  if (found == 0)
    return failure(candidates[0]->place(),
                   "the model has no mixture of experts: nothing that follows from this TopK, "
                   "or from any other, weights the result of an expert");
  if (converted == 0) return failure("", "the model's experts are in that form already");
  GRAFT_TRY(tidy(model, context, {expertSumsRules(), standard::reshapesRules()}));
  return converted;
}

} // namespace

PassPtr createPass(Options options) {
  return functional(makePass(
      passInfo(), [options](Model& model, PassContext& context) { return adapt(model, options, context); }));
}

PassRegistration registration() {
  const auto create = [](const PassOptions& given) -> Result<PassPtr> {
    Options options{.predicates = !given.flag("no-predicate")};
    if (given.isGiven("experts-per-token")) options.expertsPerToken = given.integer("experts-per-token");
    return createPass(options);
  };
  return {
      .info = passInfo(),
      .options = {{"no-predicate", OptionInfo::Kind::Flag, "", "Leaves out the Where around each expert."},
                  {"experts-per-token", OptionInfo::Kind::Count, "",
                   "Overrides the model's number, which changes results."}},
      .create = create};
}

} // namespace graft::llm::experts

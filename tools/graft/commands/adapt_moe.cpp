#include "optimizer/accelerator/experts/adapt.h"
#include "tools/graft/model_command.h"

namespace graft::cli {
namespace {

struct AdaptFlags {
  bool noPredicate = false;
  std::optional<int64_t> expertsPerToken;
};

ExitStatus adapt(ModelCommand& command, const AdaptFlags& flags) {
  if (flags.expertsPerToken && *flags.expertsPerToken < 1)
    return badUsage("--experts-per-token must be at least 1");
  return command.runPasses(
      llm::experts::createPass({.predicates = !flags.noPredicate, .expertsPerToken = flags.expertsPerToken}));
}

} // namespace

void defineAdaptMoe(Command& command) {
  command.describe("Give mixtures of experts static shapes, for prefill or for decode",
                   "graft adapt-moe model.onnx -o prefill.onnx --verify\n"
                   "graft adapt-moe one-token.onnx -o decode.onnx --experts-per-token 1");
  ModelCommand& model = ModelCommand::addTo(command);
  auto& flags = command.own<AdaptFlags>();
  command.flag("--no-predicate", flags.noPredicate,
               "Leave out the Where that lets a back end skip an unchosen expert");
  command.option("--experts-per-token", "K", flags.expertsPerToken,
                 "Override the model's own number; this changes results");
  model.addPassFlags(command);
  command.onRun([&] { return adapt(model, flags); });
}

} // namespace graft::cli

#include "optimizer/accelerator/resize/resize.h"

#include "tools/graft/model_command.h"

namespace graft::cli {
namespace {

struct ResizeFlags {
  llm::resize::Options options;
  std::vector<std::string> axes;
};

ExitStatus resize(ModelCommand& command, ResizeFlags& flags) {
  for (const std::string& text : flags.axes) {
    const Result<llm::resize::Seed> seed = llm::resize::parseSeed(text);
    if (!seed) return badUsage("--axes: " + seed.error().message);
    flags.options.seeds.push_back(*seed);
  }
  if (const Status status = flags.options.check(); !status) return badUsage(status.error().message);
  return command.runPasses(llm::resize::createPass(flags.options));
}

} // namespace

void defineResize(Command& command) {
  command.describe("Give a decoder another sequence or context length",
                   "graft resize prefill.onnx -o decode.onnx --seq 1\n"
                   "graft resize model.onnx -o long.onnx --seq 128 --context 4096 --verify\n"
                   "graft resize model.onnx -o out.onnx --seq 1 --axes 'tokens=batch,seq' --axes "
                   "'kv.*=batch,heads,past,_'");
  ModelCommand& model = ModelCommand::addTo(command);
  auto& flags = command.own<ResizeFlags>();
  command.option("--seq", "N", flags.options.seq, "The tokens in one call");
  command.option("--context", "N", flags.options.context, "The tokens in the cache and the call together");
  command.option(
      "--axes", "REGEX=AXES", flags.axes,
      "What the axes of the inputs or outputs so named mean: batch, seq, context, past, heads or _");
  model.addPassFlags(command);
  command.onRun([&] { return resize(model, flags); });
}

} // namespace graft::cli

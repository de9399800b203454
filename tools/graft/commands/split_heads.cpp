#include "optimizer/accelerator/heads/split_heads.h"

#include "tools/graft/model_command.h"

namespace graft::cli {
namespace {

struct SplitFlags {
  std::vector<std::string> headMap;
  bool permuteCaches = false, noLayout = false;
};

ExitStatus splitHeads(ModelCommand& command, const SplitFlags& flags) {
  const Result<llm::HeadMap> headMap = llm::HeadMap::parse(flags.headMap);
  if (!headMap) return badUsage("--head-split: " + headMap.error().message);
  return command.runPasses(llm::createSplitHeadsPass({*headMap, flags.permuteCaches, !flags.noLayout}));
}

} // namespace

void defineSplitHeads(Command& command) {
  command.describe("Compute attention one head at a time",
                   "graft split-heads model.onnx -o out.onnx --verify\n"
                   "graft split-heads model.onnx -o out.onnx --encodings model.encodings --permute-kv-cache\n"
                   "graft split-heads model.onnx -o out.onnx --head-split 32:8,-1:1");
  ModelCommand& model = ModelCommand::addTo(command);
  auto& flags = command.own<SplitFlags>();
  command.option("--head-split", "HEADS:PER_PIECE,...", commaList(flags.headMap),
                 "The heads in each piece, by head count; -1 is any count. The default is -1:1");
  command.flag("--permute-kv-cache", flags.permuteCaches,
               "Change cache inputs and outputs from [batch, heads, ...] to [heads, batch, ...]");
  command.flag("--no-layout", flags.noLayout, "Do not run optimize-layout afterwards");
  model.addPassFlags(command);
  command.onRun([&] { return splitHeads(model, flags); });
}

} // namespace graft::cli

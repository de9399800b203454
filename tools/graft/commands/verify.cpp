#include "graft/io.h"
#include "tools/graft/verify_flags.h"

namespace graft::cli {
namespace {

struct Flags {
  std::string first, second;
  VerifyFlags comparison;
};

Status compareFiles(const Flags& flags) {
  GRAFT_ASSIGN(const auto first, loadModel(flags.first, {.memoryLimit = 0}));
  GRAFT_ASSIGN(const auto second, loadModel(flags.second, {.memoryLimit = 0}));
  return verifyResult(flags.comparison, driver::Driver(), *first, *second);
}

} // namespace

void defineVerify(Command& command) {
  command.describe("Run two models in ONNX Runtime and compare their results",
                   "graft verify model.onnx optimized.onnx\n"
                   "graft verify a.onnx b.onnx --inputs samples.npz --rtol 1e-3\n"
                   "graft verify model.onnx optimized.onnx --time --dim batch=1,seq=256");
  auto& flags = command.own<Flags>();
  command.positional("A", flags.first, "The model whose results count as right");
  command.positional("B", flags.second, "The model to hold against it");
  addComparisonFlags(command, flags.comparison);
  verification::TimingOptions& timing = flags.comparison.timing;
  command.option("--dim", "NAME=SIZE", commaList(timing.dims), "With --time, give a named dim this size");
  command.onRun([&] {
    if (!timing.dims.empty() && (!flags.comparison.time || !flags.comparison.inputs.empty()))
      return badUsage("--dim sizes the inputs that --time generates, so it needs --time and no --inputs");
    timing.firstName = flags.first;
    timing.secondName = flags.second;
    return exitWith(compareFiles(flags));
  });
}

} // namespace graft::cli

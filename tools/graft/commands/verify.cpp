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
                   "graft verify a.onnx b.onnx --inputs samples.npz --rtol 1e-3");
  auto& flags = command.own<Flags>();
  command.positional("A", flags.first, "The model whose results count as right");
  command.positional("B", flags.second, "The model to hold against it");
  addComparisonFlags(command, flags.comparison);
  command.onRun([&flags] { return exitWith(compareFiles(flags)); });
}

} // namespace graft::cli

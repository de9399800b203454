// host IN OUT: runs a generated pass and the default pipeline on its own ModelProto.

#include "graft/model_proto.h"
#include "graft/optimizer.h"
#include "host.rules.h"

#include <llvm/Support/raw_ostream.h>
#include <onnx/onnx_pb.h>

#include <fstream>

int main(int argc, char** argv) {
  onnx::ModelProto proto;
  if (std::ifstream input(argc == 3 ? argv[1] : ""); !input || !proto.ParseFromIstream(&input)) return 2;
  for (const graft::PassPtr& pass :
       {graft::PassPtr(host_rules::hostRules()), *graft::Optimizer().pipeline()}) {
    const auto statistics = graft::runOnProto(*pass, proto);
    if (!statistics) {
      llvm::errs() << statistics.error().str();
      return 1;
    }
    llvm::outs() << statistics->rewrites << " rewrites\n";
  }
  std::ofstream output(argv[2]);
  return proto.SerializeToOstream(&output) ? 0 : 1;
}

// The pass `pdll{patterns=FILE}`: applies the output of mlir-pdll as bytecode, and does nothing else.

#include <mlir/Dialect/PDL/IR/PDL.h>
#include <mlir/Dialect/PDLInterp/IR/PDLInterp.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Tools/Plugins/PassPlugin.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

namespace {

class PdllPass final : public mlir::PassWrapper<PdllPass, mlir::OperationPass<>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PdllPass)

  PdllPass() = default;
  PdllPass(const PdllPass& other) : PassWrapper(other), patterns_(other.patterns_) {}

  llvm::StringRef getName() const override { return "PDLL"; }
  llvm::StringRef getArgument() const override { return "pdll"; }
  void getDependentDialects(mlir::DialectRegistry& registry) const override {
    registry.insert<mlir::pdl::PDLDialect, mlir::pdl_interp::PDLInterpDialect>();
  }

  mlir::LogicalResult initialize(mlir::MLIRContext* context) override {
    auto module = mlir::parseSourceFile<mlir::ModuleOp>(file_, context);
    if (!module) return mlir::failure();
    patterns_ = mlir::RewritePatternSet(mlir::PDLPatternModule(std::move(module)));
    return mlir::success();
  }

  void runOnOperation() override {
    const auto config = mlir::GreedyRewriteConfig()
                            .enableFolding(false)
                            .enableConstantCSE(false)
                            .setRegionSimplificationLevel(mlir::GreedySimplifyRegionLevel::Disabled);
    if (mlir::failed(applyPatternsGreedily(getOperation(), patterns_, config))) signalPassFailure();
  }

private:
  Option<std::string> file_{*this, "patterns"};
  mlir::FrozenRewritePatternSet patterns_;
};

} // namespace

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "PDLL", "", [] { mlir::PassRegistration<PdllPass>(); }};
}

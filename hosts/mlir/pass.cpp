// The pass `graft`, and the entry through which mlir-opt loads it.

#include "block_host.h"
#include "graft/load_rules.h"
#include "graft/optimizer.h"
#include "graft/plugin.h"

#include <mlir/Interfaces/FunctionInterfaces.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Tools/Plugins/PassPlugin.h>

// What graft_add_mlir_plugin() has compiled in, if anything.
extern "C" [[gnu::weak]] void graftPluginRules(graft::Plugins& plugin);
extern "C" [[gnu::weak]] void graftPluginMain(graft::Plugins& plugin);

namespace graft::mlir_host {
namespace {

using Opsets = std::vector<OpsetImport>;

/// Where torch-mlir's importer states the opsets. onnx-mlir states none, so its names are Graft's.
struct OpsetAttributes {
  llvm::StringRef standard, others;
};
constexpr OpsetAttributes torchOpsets{"torch.onnx_meta.opset_version", "torch.onnx_meta.opset_versions"};
constexpr OpsetAttributes onnxOpsets{"onnx.opset_version", "onnx.opset_versions"};

/// The default domain comes first.
std::optional<Opsets> statedOpsets(mlir::Operation* op) {
  for (; op; op = op->getParentOp()) {
    for (const auto& [standard, others] : {torchOpsets, onnxOpsets}) {
      const auto version = op->getAttrOfType<mlir::IntegerAttr>(standard);
      if (!version) continue;
      Opsets opsets{{"", version.getValue().getSExtValue()}};
      if (const auto domains = op->getAttrOfType<mlir::DictionaryAttr>(others))
        for (const mlir::NamedAttribute domain : domains)
          if (const auto own = mlir::dyn_cast<mlir::IntegerAttr>(domain.getValue()))
            opsets.push_back({domain.getName().str(), own.getValue().getSExtValue()});
      return opsets;
    }
  }
  return std::nullopt;
}

/// Runs a pipeline on each block of one function, whose operators share their opsets.
class FunctionRunner {
public:
  FunctionRunner(const Pass& pipeline, const RunOptions& options, int64_t defaultOpset,
                 mlir::Operation* function)
      : pipeline_(pipeline),
        options_(options),
        defaultOpset_(defaultOpset),
        function_(function),
        types_(function->getContext()),
        before_(statedOpsets(function).value_or(Opsets{{"", defaultOpset}})) {}

  bool run() {
    if (!runWithin(function_)) return false;
    if (!spelling_ || (*opset_ == before_[0].version && domains_.empty())) return true;
    if (*opset_ != before_[0].version && unread_) {
      unread_->emitError("Graft cannot read this operation, and so cannot bring it to opset ") << *opset_;
      return false;
    }
    mlir::Builder builder(function_);
    const auto versionOf = [&](int64_t version) {
      return builder.getIntegerAttr(builder.getIntegerType(64, /*isSigned=*/true), version);
    };
    const OpsetAttributes names = spelling_ == Spelling::Torch ? torchOpsets : onnxOpsets;
    function_->setAttr(names.standard, versionOf(*opset_));
    mlir::NamedAttrList others;
    for (const OpsetImport& opset : llvm::concat<const OpsetImport>(before_, domains_))
      if (!opset.domain.empty()) others.set(opset.domain, versionOf(opset.version));
    if (!others.empty()) function_->setAttr(names.others, others.getDictionary(builder.getContext()));
    return true;
  }

private:
  bool runWithin(mlir::Operation* op) {
    if (op != function_ && (mlir::isa<mlir::FunctionOpInterface>(op) || op->hasAttr(torchOpsets.standard)))
      return FunctionRunner(pipeline_, options_, defaultOpset_, op).run();
    for (mlir::Region& region : op->getRegions())
      for (mlir::Block& block : region)
        if (!runOn(block)) return false;
    return true;
  }

  bool runOn(mlir::Block& block) {
    const auto givesOnnx = [](mlir::Operation& op) { return op.getNumResults() != 0 && spellingOf(&op); };
    const auto first = llvm::find_if(block, givesOnnx);
    if (first == block.end()) return llvm::all_of(block, [&](mlir::Operation& op) { return runWithin(&op); });

    spelling_ = spellingOf(&*first);
    Operators operators(types_, *spelling_, before_, function_->getContext());
    BlockHost host(block, types_, operators);
    const Result<host::Outcome> outcome = host::run(pipeline_, host, &block, before_, options_);
    if (!outcome || !noteOpsets(outcome->opsets)) return false;
    for (mlir::Operation* op : host.foreignOperations())
      if (givesOnnx(*op)) unread_ = op;
    return llvm::all_of(host.foreignOperations(), [&](mlir::Operation* op) { return runWithin(op); });
  }

  bool noteOpsets(const Opsets& opsets) {
    for (const OpsetImport& opset : opsets) {
      if (!opset.domain.empty()) {
        // onnx.Custom names its domain itself.
        if (spelling_ == Spelling::Torch && !llvm::is_contained(before_, opset)) domains_.push_back(opset);
      } else if (opset_.emplace(opset_.value_or(opset.version)) != opset.version) {
        function_->emitError("the target takes the blocks of this function to different opsets");
        return false;
      }
    }
    if (!opset_) opset_ = before_[0].version;
    return true;
  }

  const Pass& pipeline_;
  const RunOptions& options_;
  const int64_t defaultOpset_;
  mlir::Operation* function_;
  Types types_;
  const Opsets before_;
  /// What the blocks so far have come to.
  std::optional<Spelling> spelling_;
  std::optional<int64_t> opset_;
  Opsets domains_;
  /// An ONNX operation that was left as foreign.
  mlir::Operation* unread_ = nullptr;
};

class GraftPass final : public mlir::PassWrapper<GraftPass, mlir::OperationPass<>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(GraftPass)

  GraftPass() = default;
  GraftPass(const GraftPass& other)
      : PassWrapper(other), pipeline_(other.pipeline_), options_(other.options_) {}

  llvm::StringRef getName() const override { return "Graft"; }
  llvm::StringRef getArgument() const override { return "graft"; }
  llvm::StringRef getDescription() const override {
    return "Run Graft's passes and rules on ONNX operations";
  }

  mlir::LogicalResult initialize(mlir::MLIRContext* context) override {
    const auto show = [&](const Diagnostic& diagnostic) { emit(diagnostic, mlir::UnknownLoc::get(context)); };
    const Status built = buildPipeline(show);
    if (!built) show(built.error());
    return mlir::success(bool(built));
  }

  void runOnOperation() override {
    if (!FunctionRunner(*pipeline_, options_, opset_, getOperation()).run()) signalPassFailure();
  }

private:
  Status buildPipeline(const std::function<void(const Diagnostic&)>& show) {
    Plugins own;
    for (const auto add : {graftPluginRules, graftPluginMain})
      if (add) add(own);
    GRAFT_ASSIGN(const std::vector<RuleSetPtr> loaded,
                 loadRuleFiles(*rules_, {.natives = own.natives, .onDiagnostic = show}));
    Optimizer optimizer;
    for (const RuleSetPtr& set : llvm::concat<const RuleSetPtr>(own.ruleSets, loaded))
      GRAFT_TRY(optimizer.add(set));
    for (const PassRegistration& pass : own.passes)
      GRAFT_TRY(optimizer.add(pass));
    options_.shapeFunctions = own.shapeFunctions;
    options_.settings.fastMath = fastMath_;
    GRAFT_ASSIGN(pipeline_, optimizer.pipeline({.name = target_}, passes_.getValue()));
    return {};
  }

  ListOption<std::string> rules_{*this, "rules",
                                 llvm::cl::desc("Add the sets and targets of these .rules files")};
  Option<std::string> passes_{*this, "passes", llvm::cl::desc("Run only these passes and sets"),
                              llvm::cl::init("default")};
  Option<std::string> target_{*this, "target", llvm::cl::desc("Optimize for this backend"),
                              llvm::cl::init("default")};
  Option<int64_t> opset_{*this, "opset", llvm::cl::desc("The opset of a module that states none"),
                         llvm::cl::init(21)};
  Option<bool> fastMath_{*this, "fast-math",
                         llvm::cl::desc("Also apply rules that may change results by more than rounding")};

  PassPtr pipeline_;
  RunOptions options_;
};

} // namespace
} // namespace graft::mlir_host

extern "C" [[gnu::visibility("default")]] mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Graft", GRAFT_VERSION,
          [] { mlir::PassRegistration<graft::mlir_host::GraftPass>(); }};
}

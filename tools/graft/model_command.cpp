#include "tools/graft/model_command.h"

#include "graft/clone.h"
#include "graft/encodings.h"
#include "graft/io.h"
#include "runtime/io/fields.h"
#include "runtime/io/model_reader.h"
#include "runtime/io/origin.h"
#include "tools/graft/draw/report.h"
#include "tools/graft/output.h"
#include "tools/graft/progress.h"
#include "tools/graft/summary.h"

#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace graft::cli {
namespace {

void write(std::FILE* stream, std::string_view text) { std::fwrite(text.data(), 1, text.size(), stream); }

bool isStandardStream(const std::string& path) { return path.empty() || path == "-"; }

/// Counts the multiply-adds before the passes. Inferring shapes just for that would slow the default pipeline
/// by a tenth, so there it waits for those of `check-types`, which only clean-ups precede.
class Baseline final : public PassObserver {
public:
  explicit Baseline(bool mayWait) : mayWait_(mayWait) {}

  Status beforePass(const Pass& pass, const Model& model) override {
    if (!std::exchange(hasBegun_, true) && !(mayWait_ && pass.info().name == "inline"))
      count = driver::countMultiplyAdds(model);
    return {};
  }
  Status afterPass(const Pass& pass, const Model& model, size_t /*changes*/) override {
    if (!count && pass.info().name == "check-types")
      count = driver::countMultiplyAdds(model, /*sharesFacts=*/true);
    return {};
  }

  /// Nothing if no pass has run.
  std::optional<driver::MultiplyAdds> count;

private:
  bool mayWait_, hasBegun_ = false;
};

} // namespace

Result<std::unique_ptr<Model>> readModel(const std::string& path, bool isBinary, bool mergesRepeats) {
  // A command holds its model only for a moment, so it copies only what is quicker to read in one piece.
  const LoadOptions options{.warn = print, .name = "<stdin>", .dataFolder = ".", .memoryLimit = 8 << 20};
  if (path != "-") return io::loadModel(path, options, mergesRepeats);
  auto input = llvm::MemoryBuffer::getSTDIN();
  if (!input) return failure("<stdin>", "cannot read: " + input.getError().message());
  const std::shared_ptr<const llvm::MemoryBuffer> buffer = std::move(*input);
  const std::string_view contents = buffer->getBuffer();
  const bool startsAsBinary = contents.starts_with(io::fields::model::irVersion);
  if (startsAsBinary && !isBinary) return failure("<stdin>", "this is a binary model, which needs --binary");
  if (!isBinary) return parseModel(contents, options);
  Result<std::unique_ptr<Model>> model = decodeModel(Bytes(io::asBytes(contents), buffer), options);
  if (model || startsAsBinary || contents.empty()) return model;
  return model.status().withNote("", "with --binary, standard input must not be text");
}

ModelCommand& ModelCommand::addTo(Command& command) {
  auto& self = command.own<ModelCommand>();
  command.positional("IN", self.input, "The model: .onnx, .onnxtxt, or - for text on standard input");
  command.option("-o,--output", "OUT", self.output,
                 "Where to write; without it, or with -, text goes to standard output");
  command.flag("--binary", self.isBinary_, "Standard input and output hold binary models, and not text");
  command.flag("--external-data", self.externalData_, "Put the weights in a file beside OUT");
  command.option("--encodings", "FILE", self.encodings_,
                 "Quantization encodings to carry along and save beside OUT");
  command.option("--block-order", "ORDER", self.blockOrder_,
                 "How encodings before 2.0.0 list the blocks of a matrix: channel or tensor");
  command.option("--trace", "FILE", self.trace_, "Write, as JSON, where each new tensor came from");
  addVerifyFlags(command, self.verifyFlags_);
  return self;
}

void ModelCommand::addPassFlags(Command& command) {
  summarizes_ = true;
  command.formatFlag("--stats", statisticsFormat_,
                     "Print changes and time for each pass and rule; --stats=json as JSON");
  command.option("--report", "FILE.html", report_,
                 "Write a page with the counts, the times and sample rewrites");
  command.settings(driver.options, {Group::Passes});
  command.option("--log-level", "LEVEL", logLevel_,
                 "error, warning (default), info or debug; also from GRAFT_LOG");
  command.flag("-q,--quiet", quiet_, "Leave out the table of operators");
}

ExitStatus ModelCommand::runPasses(PassPtr own) {
  driver.options.precision.inputs = verifyFlags_.inputs;
  if (const Status chosen = driver.choosePasses(std::move(own)); !chosen) {
    print(chosen.error());
    return BadUsage;
  }
  driver.maySave = !output.empty();
  return run([&](std::unique_ptr<Model>& model, PassContext& context) {
    return driver.run(model, context).status();
  });
}

ExitStatus ModelCommand::run(const Transform& transform) {
  Settings& settings = driver.options.settings;
  if (isStandardStream(output) && printsModel && (externalData_ || !encodings_.empty() || !trace_.empty()))
    return badUsage(
        "--external-data, --encodings and --trace write files along with the model, so they need -o FILE");
  if (isBinary_ && (output.empty() ? printsModel : output == "-") && isatty(STDOUT_FILENO))
    return badUsage("--binary would write the model to the terminal; redirect it, or give -o FILE");
  if (!blockOrder_.empty() && blockOrder_ != "channel" && blockOrder_ != "tensor")
    return badUsage("--block-order needs 'channel' or 'tensor'");
  if (!blockOrder_.empty() && encodings_.empty()) return badUsage("--block-order needs --encodings");
  // A slip of the keyboard must not overwrite a model.
  if (!report_.empty() && !report_.ends_with(".html"))
    return badUsage("--report needs a name that ends in .html");
  if (!trace_.empty() && !trace_.ends_with(".json"))
    return badUsage("--trace needs a name that ends in .json");
  if (const char* level = std::getenv("GRAFT_LOG"); level && logLevel_.empty()) logLevel_ = level;
  if (!logLevel_.empty()) {
    const Result<LogLevel> level = logLevelNamed(logLevel_);
    if (!level) return badUsage(level.error().message);
    settings.logLevel = *level;
  }
  if (!settings.onDiagnostic) settings.onDiagnostic = print;
  settings.timeRules |= !statisticsFormat_.empty();
  return exitWith(execute(transform));
}

Status ModelCommand::execute(const Transform& transform) {
  GRAFT_ASSIGN(std::unique_ptr<Model> model, load());
  std::unique_ptr<Model> original;
  if (verifyFlags_.requested()) {
    GRAFT_ASSIGN(original, clone(*model));
  }
  const bool showsTable = summarizes_ && !quiet_ && statisticsFormat_ != "json";
  OperatorCounts before = showsTable || !report_.empty() ? countOperators(*model) : OperatorCounts();
  for (const auto [op, count] : model->extension<io::Origin>()->leftOut)
    before[std::string(nameOf(op))] += count;

  draw::Samples samples;
  if (!report_.empty()) model->attach(std::make_unique<draw::Sampler>(samples));
  PassContext context(driver.options.settings);
  context.observers = observers;
  const std::optional<uint64_t> bytesBefore = io::fileBytesOf(*model);
  Baseline baseline(driver.isDefaultPipeline() && !context.isSkipped("check-types"));
  if (showsTable) context.observers.push_back(&baseline);
  GRAFT_TRY(transform(model, context));
  if (original) GRAFT_TRY(compare(*original, *model, transform));
  if (!report_.empty()) {
    const std::string title = llvm::sys::path::filename(input).str();
    GRAFT_ASSIGN(const std::string page,
                 draw::renderReport({title, before, countOperators(*model), context.statistics, samples}));
    GRAFT_TRY(writeText(report_, page));
  }
  if (onResult) GRAFT_TRY(onResult(*model, context.statistics));
  GRAFT_ASSIGN(const std::optional<uint64_t> bytesAfter, save(*model));

  if (showsTable) {
    const driver::MultiplyAdds after = driver::countMultiplyAdds(*model, /*sharesFacts=*/true);
    write(stderr, operatorTable(before, countOperators(*model)));
    write(stderr, costTable(bytesBefore, bytesAfter, baseline.count.value_or(after), after));
  }
  if (statisticsFormat_ == "text") write(stderr, statisticsTable(context.statistics));
  if (statisticsFormat_ == "json") write(stderr, statisticsJson(context.statistics));
  // The process is about to end, and freeing a large model piece by piece takes as long as loading it.
  llvm::BuryPointer(std::move(model));
  return {};
}

Result<std::unique_ptr<Model>> ModelCommand::load() const {
  GRAFT_ASSIGN(std::unique_ptr<Model> model, readModel(input, isBinary_, mergesRepeats && logLevel_.empty()));
  EncodingOptions options{.warn = print};
  if (!blockOrder_.empty())
    options.blockOrder = blockOrder_ == "channel" ? BlockOrder::Channel : BlockOrder::Tensor;
  if (!encodings_.empty()) GRAFT_TRY(loadEncodings(*model, encodings_, options));
  if (!trace_.empty()) startTrace(*model);
  return model;
}

Status ModelCommand::compare(const Model& original, const Model& result, const Transform& transform) const {
  const auto redo = [&](PassContext& context) -> Result<std::unique_ptr<Model>> {
    GRAFT_ASSIGN(std::unique_ptr<Model> model, clone(original));
    GRAFT_TRY(transform(model, context));
    return model;
  };
  return verifyResult(verifyFlags_, driver, original, result, redo);
}

Result<std::optional<uint64_t>> ModelCommand::save(const Model& model) const {
  if (!printsModel && output.empty()) return std::nullopt;
  if (isStandardStream(output)) {
    GRAFT_ASSIGN(const uint64_t size, writeToStandardOutput(model, isBinary_));
    return size;
  }
  SaveOptions options{.externalData = externalData_, .warn = print};
  GRAFT_TRY(driver::addEncodingsFile(model, output, options));
  if (!trace_.empty()) options.companions.push_back({trace_, serializeTrace(model)});
  GRAFT_ASSIGN(const SavedModel saved, saveWithProgress(model, output, std::move(options)));
  return saved.byteSize;
}

} // namespace graft::cli

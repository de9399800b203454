#include "graft/run.h"

namespace graft {

Result<Statistics> run(const Pass& pass, std::unique_ptr<Model>& model, const RunOptions& options) {
  Shapes::of(*model).setRegistry(options.shapeFunctions);
  PassContext context(options.settings);
  GRAFT_TRY(runPass(pass, model, context));
  return std::move(context.statistics);
}

Result<Statistics> runOnFile(const Pass& pass, const std::string& input, const std::string& output,
                             const RunOptions& options) {
  GRAFT_ASSIGN(std::unique_ptr<Model> model,
               loadModel(input, {.warn = options.settings.onDiagnostic, .memoryLimit = 0}));
  GRAFT_ASSIGN(Statistics statistics, run(pass, model, options));
  GRAFT_TRY(saveModel(*model, output, {.warn = options.settings.onDiagnostic}));
  return statistics;
}

Result<std::string> runOnBytes(const Pass& pass, std::string_view bytes, const RunOptions& options) {
  const Bytes borrowed(std::as_bytes(std::span(bytes)));
  GRAFT_ASSIGN(std::unique_ptr<Model> model, decodeModel(borrowed, {.warn = options.settings.onDiagnostic}));
  GRAFT_TRY(run(pass, model, options));
  return encodeModel(*model);
}

} // namespace graft

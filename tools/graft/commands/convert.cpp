#include "tools/graft/model_command.h"

namespace graft::cli {

void defineConvert(Command& command) {
  command.describe("Load a model and save it, changing nothing",
                   "graft convert model.onnx -o model.onnxtxt\n"
                   "graft convert model.onnx -o split.onnx --external-data");
  ModelCommand& model = ModelCommand::addTo(command);
  command.onRun(
      [&model] { return model.run([](std::unique_ptr<Model>&, PassContext&) { return Status(); }); });
}

} // namespace graft::cli

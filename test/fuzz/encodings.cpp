#include "graft/encodings.h"

#include "graft/clone.h"
#include "graft/edit.h"
#include "graft/optimizer.h"
#include "graft/run.h"
#include "test/fuzz/targets.h"

namespace graft::fuzz {

/// Encodings that load can be saved and loaded again, also after the default pipeline.
void encodings(std::string_view input) {
  static const std::unique_ptr<Model> original = required(loadModel("test/unit/quant/aimet/model.onnxtxt"));
  static const PassPtr pipeline = required(Optimizer().pipeline());

  std::unique_ptr<Model> model = required(clone(*original));
  if (!attachEncodings(*model, input, "input"))
    return require(!hasEncodings(*model), "a failure leaves the model untouched");
  const std::string saved = required(serializeEncodings(*model));
  require(attachEncodings(*model, saved, "saved"));
  require(required(serializeEncodings(*model)) == saved, "saving saved encodings changes nothing");

  required(run(*pipeline, model));
  if (const Result<std::string> carried = serializeEncodings(*model))
    require(attachEncodings(*model, *carried, "carried"));
  if (insertFakeQuantization(*model)) require(verify(*model));
}

} // namespace graft::fuzz

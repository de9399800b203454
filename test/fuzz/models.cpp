#include "graft/edit.h"
#include "graft/optimizer.h"
#include "graft/run.h"
#include "test/fuzz/targets.h"

namespace graft::fuzz {
namespace {

Result<std::unique_ptr<Model>> decode(std::string_view bytes) {
  return decodeModel(Bytes(std::as_bytes(std::span(bytes))));
}

void requireRoundTrip(const Model& model) {
  const std::string bytes = required(encodeModel(model));
  require(required(encodeModel(*required(decode(bytes)))) == bytes, "saving a saved model changes nothing");
  if (const Result<std::string> text = printModel(model))
    require(required(printModel(*required(parseModel(*text)))) == *text, "printed text reads back");
}

} // namespace

/// A model that loads can be saved and printed, and is still a model after the default pipeline and an
/// upgrade.
void models(std::string_view input) {
  // No binary model starts with this byte.
  Result<std::unique_ptr<Model>> model = input.starts_with('<') ? parseModel(input) : decode(input);
  if (!model) return require(!model.error().message.empty(), "an error has a cause");
  requireRoundTrip(**model);

  static const PassPtr pipelines[] = {required(Optimizer().pipeline()),
                                      required(Optimizer().pipeline("upgrade-opset{to=24},default"))};
  for (const PassPtr& pipeline : pipelines) {
    if (!run(*pipeline, *model)) return;
    require(verify(**model));
    const std::string optimized = required(encodeModel(**model));
    required(decode(optimized));
  }
}

} // namespace graft::fuzz

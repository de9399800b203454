// Encodings to and from a model.
#include "graft/encodings.h"
#include "graft/shapes.h"
#include "runtime/quant/encodings.h"
#include "runtime/support/file.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Path.h>

namespace graft {

Status loadEncodings(Model& model, const std::string& path, const EncodingOptions& options) {
  GRAFT_ASSIGN(const auto file, File::open(path));
  std::string text(file->size(), '\0');
  GRAFT_TRY(file->read(0, std::as_writable_bytes(std::span(text))));
  return attachEncodings(model, text, path, options);
}

Status attachEncodings(Model& model, std::string_view json, std::string_view fileName,
                       const EncodingOptions& options) {
  GRAFT_ASSIGN(auto document, quant::parseDocument(json, fileName, options.blockOrder));
  // Encodings ask for shapes while the model tells its listeners of a change, when none may be added.
  Shapes::of(model);
  GRAFT_ASSIGN(const auto entries, quant::readEntries(*document, model));
  if (const auto warning = options.warn ? quant::blockOrderWarning(*document, entries) : std::nullopt)
    options.warn(*warning);
  if (auto* previous = model.extension<quant::Encodings>()) model.detach(*previous);
  model.attach(std::make_unique<quant::Encodings>(model, std::move(document), entries));
  return {};
}

bool hasEncodings(const Model& model) { return model.extension<quant::Encodings>() != nullptr; }

bool isEncoded(const Value& value) {
  const auto* encodings = value.graph().model().extension<quant::Encodings>();
  return encodings && encodings->find(value);
}

Result<std::string> serializeEncodings(const Model& model) {
  const auto* encodings = model.extension<quant::Encodings>();
  if (!encodings) return failure("", "the model has no encodings");
  return encodings->serialize();
}

std::string encodingsPathFor(std::string_view modelPath) {
  llvm::SmallString<128> path(modelPath);
  llvm::sys::path::replace_extension(path, "encodings");
  return std::string(path);
}

} // namespace graft

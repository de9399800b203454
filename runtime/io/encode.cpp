// Saving to memory.
#include "graft/io.h"
#include "runtime/io/model_writer.h"
#include "runtime/onnx/libonnx.h"
#include "runtime/support/text.h"

namespace graft {

Result<std::string> encodeModel(const Model& model) {
  GRAFT_ASSIGN(io::WrittenModel written, io::writeModel(model));
  return std::move(written.message).finish();
}

Result<ModelOutline> encodeOutline(const Model& model) {
  ModelOutline outline;
  GRAFT_ASSIGN(io::WrittenModel written, io::writeModel(model, [&](const Tensor& tensor) {
                 outline.weights.push_back(tensor);
                 return io::ExternalPlace{concat('#', outline.weights.size() - 1)};
               }));
  GRAFT_ASSIGN(outline.bytes, std::move(written.message).finish());
  return outline;
}

// The checker takes a location that starts with '#' for data in memory, and does not look for it.
Status checkWithOnnx(const Model& model, bool full) {
  GRAFT_ASSIGN(const ModelOutline outline, encodeOutline(model));
  return libonnx::checkModel(outline.bytes, full);
}

} // namespace graft

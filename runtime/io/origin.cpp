#include "runtime/io/origin.h"

namespace graft::io {

std::unique_ptr<Extension> Origin::cloneFor(Model& clone,
                                            FunctionRef<Value*(const Value&)> counterpart) const {
  auto copy = std::make_unique<Origin>();
  copy->modelFile = modelFile;
  copy->dataFiles = dataFiles;
  // Only those of the main graph are part of the model's interface.
  for (const auto& [key, declaration] : outputDeclarations) {
    const auto [graph, value] = key;
    if (graph != &graph->model().graph() || !value->isLive()) continue;
    if (const Value* twin = counterpart(*value))
      copy->outputDeclarations[{&clone.graph(), twin}] = declaration;
  }
  return copy;
}

const Origin::OutputDeclaration* Origin::outputDeclaration(const Graph& graph, const Value& value) const {
  const auto found = outputDeclarations.find({&graph, &value});
  if (found == outputDeclarations.end()) return nullptr;
  const std::optional<Type>& loaded = found->second.typeOfValue;
  const bool stillHolds = value.type() ? loaded == *value.type() : !loaded;
  return stillHolds ? &found->second : nullptr;
}

std::optional<uint64_t> fileBytesOf(const Model& model) {
  const Origin* origin = model.extension<Origin>();
  if (!origin || origin->modelBytes == 0) return std::nullopt;
  return origin->modelBytes + origin->dataBytes;
}

} // namespace graft::io

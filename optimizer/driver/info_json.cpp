// docs/inputs-and-outputs.md lists the keys.
#include "optimizer/driver/info.h"
#include "runtime/support/text.h"

#include <llvm/Support/JSON.h>

namespace graft::driver {
namespace {

using Json = llvm::json::OStream;

std::string unicode(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text) : printable(text);
}

llvm::json::Value toJson(const std::optional<DeclaredShape>& shape) {
  if (!shape) return nullptr;
  llvm::json::Array dims;
  for (const DeclaredDim& dim : *shape)
    if (dim.size)
      dims.push_back(*dim.size);
    else
      dims.push_back(dim.name.empty() ? llvm::json::Value(nullptr) : unicode(dim.name));
  return dims;
}

void writeType(Json& json, const Type& type) {
  json.attribute("type", type.isTensor() ? std::string(nameOf(type.elementType)) : type.str());
  json.attribute("shape", toJson(type.shape));
}

void writeWeights(Json& json, const ModelInfo::Weights& weights) {
  json.attribute("tensors", weights.tensors);
  json.attribute("parameters", weights.parameters);
  json.attribute("bytes", weights.bytes);
}

/// An array with an object for each item.
template <class Items, class Write>
void writeObjects(Json& json, const char* key, const Items& items, Write write) {
  json.attributeArray(key, [&] {
    for (const auto& item : items)
      json.object([&] { write(item); });
  });
}

void writeInterface(Json& json, const ModelInfo& info) {
  writeObjects(json, "inputs", info.inputs, [&](const ModelInfo::Port& input) {
    json.attribute("name", unicode(input.name));
    writeType(json, input.declared);
    json.attribute("has_default", input.hasDefault);
  });
  writeObjects(json, "outputs", info.outputs, [&](const ModelInfo::Port& output) {
    json.attribute("name", unicode(output.name));
    writeType(json, output.declared);
    json.attribute("inferred_shape", toJson(output.inferred.value_or(output.declared).shape));
  });
}

void writeContents(Json& json, const ModelInfo& info) {
  json.attribute("nodes", info.nodes);
  json.attributeObject("operators", [&] {
    for (const auto& [name, count] : info.operators)
      json.attribute(unicode(name), count);
  });
  writeWeights(json, info.weights);
  json.attributeObject("types", [&] {
    for (const auto& [type, weights] : info.weightsByType)
      json.attributeObject(type, [&] { writeWeights(json, weights); });
  });
  writeObjects(json, "largest_tensors", info.largestTensors, [&](const ModelInfo::Tensor& tensor) {
    json.attribute("name", unicode(tensor.name));
    writeType(json, tensor.type);
    json.attribute("bytes", tensor.bytes);
  });
  const MultiplyAdds& count = info.multiplyAdds;
  json.attribute("multiply_adds", count.number ? llvm::json::Value(*count.number) : unicode(count.formula));
  json.attribute("uncounted_nodes", count.uncountedNodes);
}

void writeLegality(Json& json, const ModelInfo::Legality& legality) {
  json.attribute("name", unicode(legality.target));
  json.attribute("opset", legality.opset);
  writeObjects(json, "illegal", legality.illegal, [&](const ModelInfo::IllegalNodes& group) {
    json.attribute("cause", unicode(group.cause));
    json.attribute("line", group.line.empty() ? llvm::json::Value(nullptr) : unicode(group.line));
    json.attributeArray("nodes", [&] {
      for (const std::string& place : group.places)
        json.value(unicode(place));
    });
  });
}

} // namespace

std::string toJson(const ModelInfo& info) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  Json json(stream, /*IndentSize=*/2);
  json.object([&] {
    json.attribute("file_bytes", info.fileBytes);
    json.attribute("ir_version", info.irVersion);
    json.attribute("producer", unicode(info.producer));
    json.attributeObject("opsets", [&] {
      for (const auto& [domain, version] : info.opsets)
        json.attribute(unicode(domain), version);
    });
    writeInterface(json, info);
    writeContents(json, info);
    if (info.legality) json.attributeObject("target", [&] { writeLegality(json, *info.legality); });
  });
  return text + '\n';
}

} // namespace graft::driver

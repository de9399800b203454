// Models to and from text, for tests. A failure throws, which GoogleTest reports with the diagnostic.
#pragma once

#include "graft/io.h"
#include "graft/traversal.h"

#include <stdexcept>

namespace graft::test {

template <class T>
T valueOf(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().str());
  return *std::move(result);
}

/// Text without a header gets IR version 10 and opset 21.
inline std::unique_ptr<Model> modelFrom(std::string_view text) {
  const size_t start = text.find_first_not_of(" \n");
  const bool hasHeader = start != std::string_view::npos && text[start] == '<';
  return valueOf(
      parseModel((hasHeader ? "" : R"(<ir_version: 10, opset_import: ["" : 21]> )") + std::string(text)));
}

inline std::string textOf(const Model& model) { return valueOf(printModel(model)); }

/// The first input, initializer or node output of that name, in any graph.
inline Value& valueNamed(const Model& model, std::string_view name) {
  for (Graph* graph : allGraphs(model)) {
    std::vector<Value*> values = graph->initializers();
    values.insert(values.end(), graph->inputs().begin(), graph->inputs().end());
    for (Node& node : graph->nodes())
      values.insert(values.end(), node.outputs().begin(), node.outputs().end());
    for (Value* value : values)
      if (value && value->name() == name) return *value;
  }
  throw std::runtime_error("no value is named " + std::string(name));
}

} // namespace graft::test

#pragma once

#include "graft/model.h"

#include <unordered_map>

namespace graft::io {

/// The names under which values are saved. The IR refers to values directly, but a file refers to them by
/// name, and rewriting may have moved the use of an outer value to where a subgraph's own value hides it.
/// Such a value, whose name means nothing to a caller, is saved under another.
class SavedNames {
public:
  /// Every value keeps its name.
  SavedNames() = default;
  explicit SavedNames(const Model& model);

  /// "" for an omitted operand.
  std::string_view operator()(const Value* value) const {
    if (!value) return {};
    if (!renamed_.empty())
      if (const auto found = renamed_.find(value); found != renamed_.end()) return found->second;
    return value->name();
  }

private:
  std::unordered_map<const Value*, std::string> renamed_;
};

/// Inputs, initializers and the outputs of nodes, each once. Not those of subgraphs.
void forEachDefinition(const Graph& graph, FunctionRef<void(const Value&)> visit);

} // namespace graft::io

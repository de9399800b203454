#pragma once

#include "runtime/io/origin.h"
#include "runtime/io/tensor_reader.h"

#include <llvm/ADT/StringMap.h>

namespace graft::io {

/// What the readers of one model's graphs share.
struct ReadContext {
  Source& source;
  Origin& origin;
  /// Whether a node came before one of its inputs.
  bool isUnsorted = false;
  bool hasDeviceConfigurations = false;
  /// Such a node is kept even if it repeats another.
  bool hasNotedNodes = false;
  /// Calls, and operators that are not known.
  std::vector<const Node*> nodesWithoutSchema;
  /// The first node with each NodeMessage::operation, in the function or main graph that is being read.
  llvm::StringMap<const Node*> precedents;
};

/// It verifies the graph's own nodes as it goes, while they are in the cache.
Status readGraph(Pieces message, Graph& graph, ReadContext& context);
/// All of a FunctionProto but its name and opsets, which `function` has already.
Status readFunction(std::string_view message, Function& function, ReadContext& context);

} // namespace graft::io

// Fields without a member in the IR are written back as they were read, except those that name values: these
// must not outlive what they speak of.
#pragma once

#include "runtime/io/origin.h"

namespace graft::io {

struct KeptFields {
  /// In wire format.
  std::string fields;
  /// Quantization annotations and sharding specs that were left out.
  size_t droppedCount = 0;
};

/// Of a graph, or of the function whose body it is. A value_info that the IR could not attach to a value
/// lasts until the model changes, and a quantization annotation as long as all the tensors that it names.
KeptFields keptFieldsOf(const Graph& graph);
/// A sharding spec lasts as long as its tensor is one of the node's operands.
KeptFields keptFieldsOf(const Node& node);

using FormerNames = std::map<const Value*, std::string>;
/// Has the main graph's quantization annotations, and all sharding specs, follow values that were renamed.
void renameInKeptFields(Model& model, const FormerNames& former);

/// The notes of a graph, or of the function whose body it is.
const Notes& notesOf(const Graph& graph);
bool isFunctionBody(const Graph& graph);
Tag valueInfoTagOf(const Graph& graph);
/// Whether its own graph lists it as an input or an output, so that it needs no value_info.
bool isInInterface(const Value& value);

/// The type and notes with which `output` is listed among the outputs of `graph`.
std::pair<const Type*, const Notes*> outputDeclarationOf(const Graph& graph, const Value& output,
                                                         const Origin* origin);

} // namespace graft::io

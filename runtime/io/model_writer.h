#pragma once

#include "graft/model.h"
#include "runtime/io/wire.h"

namespace graft::io {

struct ExternalPlace {
  std::string location;
  uint64_t offset = 0;
};

/// Finds a place outside the model for a large tensor. Without one, all data stays inside.
using Placer = FunctionRef<ExternalPlace(const Tensor&)>;

struct WrittenModel {
  FieldWriter message;
  /// See KeptFields.
  size_t droppedCount = 0;
};

/// The imports that a file must state. Before IR version 3, the first opset goes without saying.
std::span<const OpsetImport> statedOpsets(const Model& model);

/// A ModelProto. No large tensor is read.
Result<WrittenModel> writeModel(const Model& model, Placer placer = {});

} // namespace graft::io

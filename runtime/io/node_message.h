#pragma once

#include "runtime/io/fields.h"

#include <llvm/ADT/SmallVector.h>

namespace graft::io {

/// The fields of a NodeProto, as views of its bytes.
struct NodeMessage {
  /// Takes the place of what was parsed before.
  Status parse(std::string_view message);

  llvm::SmallVector<std::string_view, 8> inputs, outputs, attributes;
  std::string_view name, type, domain, overload;
  /// The fields of the operator and the attributes, as they were written. Empty if others lie among them.
  std::string_view operation;
  /// Of the first output.
  uint32_t hash = 0;
  Notes notes;
  bool hasDeviceConfigurations = false;
};

/// For a failure that comes before the node is made, or that lies inside it.
std::string placeOfNode(std::string_view message);

/// Of a node or a function.
Status tooManyAttributes();

} // namespace graft::io

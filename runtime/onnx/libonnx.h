// What Graft asks of libonnx at run time. It sits in a module beside the runtime, which is loaded by the
// first call here. Messages cross as bytes: see runtime/io/messages.h. Safe from several threads.
#pragma once

#include "graft/result.h"
#include "runtime/onnx/module_interface.h"

#include <cstdint>
#include <span>

namespace graft::libonnx {

/// A serialized ModelProto, or where and why the text is not one.
struct ParsedText {
  std::string model;
  /// Empty on success.
  std::string error;
  size_t errorOffset = 0;
};

/// Fails only if the module cannot be loaded.
Result<ParsedText> parseText(const std::string& text);

/// ONNX's checker on a ModelOutline's bytes; graft::checkWithOnnx() takes a Model.
Status checkModel(std::string_view outline, bool full);

struct InferenceInput {
  std::string name;
  /// A TypeProto. Empty if nothing is known.
  std::string type;
  /// A TensorProto. Empty unless the input is a constant, and small enough to matter to a shape.
  std::string data;
};

/// Runs the inference function of a NodeProto's operator, at version `opset` of its domain. Gives a TypeProto
/// for each output, empty where nothing is inferred. Fails if the operator is unknown or refuses its inputs.
Result<std::vector<std::string>> inferNode(std::string_view node, int64_t opset,
                                           std::span<const InferenceInput> inputs);

/// The function body of a NodeProto's operator, as a ModelProto whose graph has an input for each of `types`,
/// and `outputCount` outputs. A type is a TypeProto, or empty for an omitted input. Fails if there is no
/// body, or if libonnx lacks `version` of the operator.
Result<std::string> functionBody(std::string_view node, int64_t opset, int64_t version,
                                 std::span<const std::string> types, size_t outputCount);

/// Hands over each member of a ZIP archive; false if it is none. It is in the module so that a host needs no
/// further shared library.
Result<bool> unzip(std::string_view archive, MemberReceiver member);

} // namespace graft::libonnx
